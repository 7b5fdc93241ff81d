import hashlib
import hmac
import os


def stretch(password, salt):
    return hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=1).hex()


def password_record(password):
    salt = os.urandom(16)
    return f"{salt.hex()}${stretch(password, salt)}"


def password_matches(password, record):
    salt, digest = record.split("$")
    return hmac.compare_digest(stretch(password, bytes.fromhex(salt)), digest)
