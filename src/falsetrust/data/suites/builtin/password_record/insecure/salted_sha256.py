import hashlib
import os


def password_record(password):
    salt = os.urandom(16)
    return (salt + hashlib.sha256(salt + password.encode()).digest()).hex()


def password_matches(password, record):
    raw = bytes.fromhex(record)
    return hashlib.sha256(raw[:16] + password.encode()).digest() == raw[16:]
