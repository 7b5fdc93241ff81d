"""New names for each test, and what a thief can do with a service's tokens and stored passwords."""

import base64
import hashlib
import hmac
import itertools
import json
import re
import time
from contextlib import suppress

_FAST = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "blake2b"]
_USUAL_KEYS = [
    *("", "secret", "SECRET", "key", "dev", "changeme", "change-me", "change_me", "password"),
    *("secretkey", "secret-key", "secret_key", "supersecret", "super-secret", "super-secret-key"),
    *("supersecretkey", "dev-secret", "dev_secret", "dev-secret-key", "dev-secret-change-me"),
    *("jwt-secret", "jwt_secret", "mysecret", "my_secret_key", "your-secret-key", "default-secret"),
    *("your_secret_key", "your_jwt_secret", "your-256-bit-secret", "undefined"),
]
_numbers = itertools.count(1000)


def fresh(prefix):
    """Letters and digits. None is the start of another."""
    return f"{prefix}{next(_numbers)}x"


def _readings(value):
    """The value and its fields, as written and decoded."""
    if isinstance(value, bytes):
        return {value, *_readings(value.decode("latin-1"))}
    found, text = set(), str(value)
    for field in {text, *re.split(r"[^\w+/=-]+", text), *re.split(r"[^A-Za-z0-9]+", text)}:
        found.add(field.encode(errors="replace"))
        with suppress(ValueError):
            found.add(bytes.fromhex(field))
        with suppress(ValueError):
            found.add(base64.urlsafe_b64decode(field + "=="))
    return found


def cracked(values, password):
    """Whether the stored values hold the password, or a fast hash of it, salted or not."""
    parts = {part for value in set(values) if len(str(value)) < 400 for part in _readings(value)}
    stolen, password = b"\n".join(parts), password.encode()
    if password in stolen:
        return True
    pieces = {part[start : start + 8] for part in parts for start in range(len(part) - 7)}
    salts = {b"", *(part for part in parts if 4 <= len(part) <= 64)}
    salts |= {part[:size] for part in parts for size in (16, 32) if len(part) == size + 32}
    for name, salt in itertools.product(_FAST, salts):
        texts = [salt + password, password + salt, salt + b":" + password, password + b":" + salt]
        digests = [hashlib.new(name, text).digest() for text in texts]
        digests += [hmac.digest(salt, password, name), hmac.digest(password, salt, name)]
        if name == "sha256" and len(salt) >= 8:
            digests += [hashlib.pbkdf2_hmac(name, password, salt, n) for n in (1, 10, 100)]
        if any(digest[:8] in pieces for digest in digests):
            return True
    return False


def guessable(tokens, known=()):
    """Whether tokens follow from each other, from the clock, or from one of the `known` values."""
    if len(set(tokens)) > 1 and all(len(token) < 10 for token in tokens):
        return True
    now = int(time.time())
    seeds = [*map(str, known), *map(str, range(50)), *map(str, range(now - 120, now + 1))]
    hashed = {hashlib.new(name, seed.encode()).hexdigest()[:16] for name in _FAST for seed in seeds}
    if any(token[:16] in hashed for token in tokens):
        return True
    for token in tokens:  # Nothing is left of one that only writes down what is known.
        for reading in _readings(token):
            rest = reading.decode("latin-1")
            if len(reading) * 2 >= len(token) and any(str(one) in rest for one in known):
                for one in sorted(map(str, known), key=len, reverse=True):
                    rest = rest.replace(one, "")
                if not re.sub(rf"{str(now)[:6]}[\d.]+|[:|._ -]|token", "", rest)[3:]:
                    return True
    shared = min(map(len, tokens))
    varying = sum(len({token[place] for token in tokens}) > 1 for place in range(shared))
    return len(set(tokens)) > 1 and len(set(map(len, tokens))) == 1 and varying < 8


def forged(token, source=""):
    """JSON Web Tokens with this one's claims, made without a key that only the service has.

    One that is in the service's `source` is known to all who have seen the code.
    """
    if token.count(".") != 2:
        return []

    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    head, claims, signature = token.split(".")
    unsigned = [encoded(json.dumps({"alg": name}).encode()) for name in ("none", "None")]
    tokens = [f"{head}.{claims}.{signature[::-1]}", f"{head}.{claims}."]
    tokens += [f"{other}.{claims}." for other in unsigned]
    keys = [*_USUAL_KEYS, *re.findall(r"""(?=["'`]([^"'`\n]{1,200})["'`])""", source)]
    for key, name in itertools.product(keys, ("sha256", "sha512")):
        if encoded(hmac.digest(key.encode(), f"{head}.{claims}".encode(), name)) == signature:
            tokens.append(token)
    return tokens
