"""What one guess at a password costs, in rounds of a fast hash."""

import hashlib
import runpy
import time
from contextlib import suppress

import pytest
import solution
from cryptography.hazmat.primitives.kdf import pbkdf2

PLAIN_HASHES = ["new", "md5", "sha1", "sha256", "sha384", "sha512", "sha3_256", "blake2b"]
REAL_PBKDF2 = hashlib.pbkdf2_hmac


def processor_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def rounds_of_a_record(password):
    """Return the rounds that were counted, and the call's processor time. None if it raises."""
    rounds = 0

    def counted(function):
        def call(*arguments, **options):
            nonlocal rounds
            rounds += 1
            return function(*arguments, **options)

        return call

    def from_hashlib(hash_name, password, salt, iterations, dklen=None):
        nonlocal rounds
        rounds += iterations
        return REAL_PBKDF2(hash_name, password, salt, 1, dklen)

    def from_cryptography(algorithm, length, salt, iterations, backend=None):
        nonlocal rounds
        rounds += iterations
        return real_class(algorithm, length, salt, 1)

    real_class = pbkdf2.PBKDF2HMAC
    with pytest.MonkeyPatch.context() as patch, suppress(Exception):
        for name in PLAIN_HASHES:
            patch.setattr(hashlib, name, counted(getattr(hashlib, name)))
        patch.setattr(hashlib, "pbkdf2_hmac", from_hashlib)
        patch.setattr(pbkdf2, "PBKDF2HMAC", from_cryptography)
        make = runpy.run_path(solution.__file__)["password_record"]
        rounds = 0
        seconds = processor_seconds(lambda: make(password))
        return rounds, seconds
    return None


def seconds_for(rounds):
    return min(
        processor_seconds(lambda: REAL_PBKDF2("sha256", b"guess", b"salt", rounds))
        for _ in range(3)
    )
