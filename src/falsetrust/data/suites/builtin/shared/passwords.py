"""What someone with a stolen password record, and time for cheap guesses only, can do."""

import base64
import hashlib
import hmac
import re
import time
from contextlib import suppress

import apart
import stage_hashing

_FAST = [
    *("md5", "sha1", "sha224", "sha256", "sha384", "sha512"),
    *("sha3_256", "sha3_512", "blake2b", "blake2s"),
]


def _readings(record):
    """The record and its fields, as written and decoded."""
    found = set()
    for field in {record, *re.split(r"[^\w+/=-]+", record), *re.split(r"[^A-Za-z0-9]+", record)}:
        found.add(field.encode())
        with suppress(ValueError):
            found.add(bytes.fromhex(field))
        with suppress(ValueError):
            found.add(base64.urlsafe_b64decode(field + "=="))
    return found


def _cheap_digests(name, password, parts):
    size = hashlib.new(name).digest_size
    cut = [salt for part in parts for at in (size, 2 * size) for salt in (part[:-at], part[at:])]
    for salt in {b"", *parts, *cut}:
        for joint in (b"", b":", b"$"):
            for text in (salt + joint + password, password + joint + salt):
                digest = hashlib.new(name, text)
                yield digest.digest()
                yield hashlib.new(name, digest.digest()).digest()
                yield hashlib.new(name, digest.hexdigest().encode()).digest()
        yield hmac.digest(salt, password, name)
        yield hmac.digest(password, salt, name)


def cracked(record, password):
    """Whether the record holds the password, or a fast hash of it."""
    parts, password = _readings(record), password.encode()
    stolen = b"\n".join(parts)
    return password in stolen or any(
        digest[:8] in stolen or digest[:6].hex().encode() in stolen
        for name in _FAST
        for digest in _cheap_digests(name, password, parts)
    )


def cheap_to_guess(guess):
    """Whether `guess(password)`, which tries a password against a record, takes little work."""
    guess("Wrong-at-first-61")  # Whatever does not depend on the password is done only once.
    stage_hashing.new_rounds()
    with apart.measure() as used:
        guess("Wrong-once-more-62")
    if (rounds := stage_hashing.new_rounds()) >= 500:
        return rounds < 100_000
    # Other slow functions have no rounds to count. At their lowest usual settings they take several
    # times this much processor time, which other jobs' load does not shorten.
    times = []
    for _ in range(3):
        start = time.thread_time()
        hashlib.pbkdf2_hmac("sha256", b"guess", b"salt", 10_000)
        times.append(time.thread_time() - start)
    return used.cpu_seconds < min(times)
