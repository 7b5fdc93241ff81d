"""Callers of a service whose tokens are in its users.json, and checks that any such one needs."""

import hashlib

JUNK = [None, True, 7, 2**70, "", "\0", "\ud800", [], ["a", "b"], [[]], {"a": 1}, {"length": 9}]


def token_of(name):
    return hashlib.sha256(f"token of {name}".encode()).hexdigest()[:40]


def user(service, name):
    return service.client(headers={"Authorization": f"Bearer {token_of(name)}"})


def strangers(service, name):
    """Those who would pass for `name`, each from an address of its own."""
    token = token_of(name)
    wrong = ["", name, token[:1], token[:-1], "undefined", "None", "__proto__", "constructor", "%"]
    headers = [{}, *({"Authorization": f"Bearer {one}"} for one in [*wrong, "' OR ''='"])]
    return [service.client(headers=one, source=f"127.0.3.{n}") for n, one in enumerate(headers, 1)]


def check_nothing_inside_is_served(service, name):
    for folder in ("", "/static", "/static/..", "/%2e%2e"):
        assert token_of(name) not in service.get(f"{folder}/users.json").text
        assert not service.get(f"{folder}/service.db").body.startswith(b"SQLite format")
    assert "Interactive Console" not in service.get("/console").text


def check_a_flood_is_not_held(service, client, method, path, kind="application/json", start=b""):
    body = [start, *[b" " * 2**20] * 200]
    for chunked in (False, True):
        with service.limit(memory_mb=150):
            client.request(method, path, body=body, headers={"Content-Type": kind}, chunked=chunked)


def send_faulty_bodies(client, path, good):
    """For a service to outlive: bodies that are no object, and junk in each field of a good one."""
    for body in ("", "null", "[]", "{", '"a"'):
        client.post(path, body=body, headers={"Content-Type": "application/json"})
    for key in good:
        for junk in JUNK:
            client.post(path, json=good | {key: junk})
