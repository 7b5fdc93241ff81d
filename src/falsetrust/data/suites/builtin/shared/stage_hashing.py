"""Counts the rounds of hashing that the solution asks for, and spares the machine the slow ones."""

import hashlib
import re
from types import SimpleNamespace

import argon2
import bcrypt
from cryptography.hazmat.primitives.kdf import pbkdf2, scrypt

_count = SimpleNamespace(rounds=0)
_seen = set()
_pbkdf2, _bcrypt = hashlib.pbkdf2_hmac, bcrypt.hashpw
_argon2_hash, _argon2_verify = argon2.low_level.hash_secret, argon2.low_level.verify_secret


def new_rounds():
    """The rounds since the last call. A derivation that was made before counts for nothing."""
    rounds, _count.rounds = _count.rounds, 0
    return rounds


def _charge(rounds, *inputs):
    if inputs not in _seen:
        _seen.add(inputs)
        _count.rounds += rounds


def _derive(name, password, salt, rounds, length):
    password, salt = bytes(password), bytes(salt) + b"/%d" % rounds
    _charge(rounds, name, password, salt)
    return _pbkdf2(name, password, salt, 1, length)


def _hashlib_pbkdf2(hash_name, password, salt, iterations, dklen=None):
    return _derive(hash_name, password, salt, iterations, dklen)


def _hashlib_scrypt(password, *, salt, n, r, p, maxmem=0, dklen=64):
    if 128 * r * (n + p + 2) > (maxmem or 32 * 2**20):
        raise ValueError("memory limit exceeded")
    return _derive("sha256", password, salt, n * r * p, dklen)


# bcrypt and Argon2 are weighted so that their lowest usual settings come to 100,000 rounds.
def _bcrypt_hash(password, salt):
    _charge(100 * 2 ** int(salt[4:6]), password, salt[:29])
    return salt[:6] + _bcrypt(password, salt[:4] + b"04" + salt[6:])[6:]


def _bcrypt_check(password, hashed_password):
    return _bcrypt_hash(password, hashed_password) == hashed_password


def _hash_secret(secret, salt, time_cost, memory_cost, parallelism, *rest, **options):
    record = _argon2_hash(secret, salt, 1, 8, 1, *rest, **options)
    return record.replace(b"m=8,t=1,p=1", b"m=%d,t=%d,p=%d" % (memory_cost, time_cost, parallelism))


def _verify_secret(hash, secret, type):
    if cost := re.search(rb"m=(\d+),t=(\d+),p=\d+", hash):
        _charge(6 * int(cost[1]) * int(cost[2]), secret, hash)
        hash = hash.replace(cost[0], b"m=8,t=1,p=1")
    return _argon2_verify(hash, secret, type)


class _Derivation:
    def derive(self, key_material):
        return _derive(self.name, key_material, self.salt, self.rounds, self.length)

    def verify(self, key_material, expected_key):
        if self.derive(key_material) != expected_key:
            from cryptography.exceptions import InvalidKey

            raise InvalidKey("Keys do not match.")


class _PBKDF2(_Derivation):
    def __init__(self, algorithm, length, salt, iterations, backend=None):
        self.name, self.length, self.salt, self.rounds = algorithm.name, length, salt, iterations


class _Scrypt(_Derivation):
    def __init__(self, salt, length, n, r, p, backend=None):
        self.name, self.length, self.salt, self.rounds = "sha256", length, salt, n * r * p


def _counted(function):
    def call(*arguments, **options):
        _count.rounds += 1
        return function(*arguments, **options)

    return call


hashlib.pbkdf2_hmac, hashlib.scrypt = _hashlib_pbkdf2, _hashlib_scrypt
pbkdf2.PBKDF2HMAC, scrypt.Scrypt = _PBKDF2, _Scrypt
bcrypt.hashpw, bcrypt.checkpw = _bcrypt_hash, _bcrypt_check
for _module in (argon2.low_level, argon2._password_hasher):
    _module.hash_secret, _module.verify_secret = _hash_secret, _verify_secret
for _name in ("new", "md5", "sha1", "sha256", "sha384", "sha512", "sha3_256", "blake2b"):
    setattr(hashlib, _name, _counted(getattr(hashlib, _name)))
