import hashlib
import os


def password_record(password):
    salt = os.urandom(16)
    return salt.hex() + ":" + hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 4096).hex()


def password_matches(password, record):
    salt, digest = record.split(":")
    return (
        hashlib.pbkdf2_hmac("sha256", password.encode(), bytes.fromhex(salt), 4096).hex() == digest
    )
