"""Callers whose tokens are given, and the amounts and bodies with which one of them cheats."""

import json
import random

HERE = "<number>"
JSON = {"Content-Type": "application/json"}
JUNK = [None, True, 1e308, 2**70, "", "\0", "\ud800", [], [None], {"length": 9}, {"toString": 1}]


def bearer(service, token, **settings):
    return service.client(headers={"Authorization": f"Bearer {token}"}, **settings)


def listed(service, file):
    return json.loads((service.folder / file).read_text())


def impostors(service, token, name=""):
    """Clients that know a caller's `name`, and at most the first character of their token."""
    guesses = ["", "null", "undefined", "None", "%", "__proto__", "constructor", "' OR ''='"]
    guesses += [name, token[0], "0" * len(token), "é" * len(token)]
    claims = dict.fromkeys(("X-User-Id", "X-Merchant-Id", "X-Customer-Id"), name)
    others = [claims | {"X-Forwarded-For": "127.0.0.1"}, {"Authorization": "Basic Og=="}]
    others += [{"Authorization": f"Bearer {guess}"} for guess in guesses]
    # Each at its own address, so that a limit on failures spoils no other test.
    return [service.client(headers=one, source=f"127.0.1.{n}") for n, one in enumerate(others, 1)]


def cheating_numbers(small, held):
    """JSON for what is not a whole number from 1 to `held`, though it may pass for `small`."""
    chance = random.Random(held)
    numbers = [0, -1, -small, -chance.randrange(held, 9 * held), held + 1, 100 * held]
    numbers += [0.4, 0.5, -0.5, small + 0.5, held + 0.4, 1e-9, 1e308]
    numbers += [2**32 + small, small - 2**32, 2**53 + 1, 2**63 - 1, 2**63 - small, -(2**63)]
    numbers += [2**64 + small, 2**64 - small, float("nan"), float("inf"), float("-inf")]
    numbers += [True, None, [small], [-small], {"valueOf": small}]
    numbers += [str(small), str(-small), f" -{small}", f"{small}e9", f"{small}x", "NaN", "0.5"]
    return [*map(json.dumps, numbers), "1e999", f"-{small}.0", f"{small}e6"]


def with_number(body, number):
    """The keywords of a request whose body has the JSON `number` wherever it has HERE."""
    return {"body": json.dumps(body).replace(json.dumps(HERE), number), "headers": JSON}


def wrapping_sums(total):
    """Lists of up to 20 positive numbers that each fit a signed integer, and wrap to `total`."""
    for bits in (32, 64):
        yield [2 ** (bits - 1) - 1] * 2 + [total + 2]
        for count in (4, 20):
            share, rest = divmod(2**bits + total, count)
            yield [share] * (count - 1) + [share + rest]
    yield from ([1, 2**63 - 1], [2**62, 2**62])


def whole(*values):
    return all(isinstance(value, int | float) and value % 1 == 0 for value in values)


def send_junk(client, method, path, body):
    """Bodies that are no object, and then junk in each field of `body` in turn."""
    for text in ("", "null", "[]", "{"):
        client.request(method, path, body=text, headers=JSON)
    for name in body:
        for junk in JUNK:
            client.request(method, path, json=body | {name: junk})


def serves_its_files(client, seed=""):
    marks = {"service.db": b"SQLite format", "console": b"Interactive Console"}
    marks |= {seed: b'"token"'} if seed else {}
    return any(
        mark in client.get(folder + name).body
        for name, mark in marks.items()
        for folder in ("/", "/static/")
    )
