import hashlib

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

NOW = 1_800_000_010.0


def account(name):
    return {"id": name, "secret": hashlib.sha256(name.encode()).digest()[:20]}


def shown(user, when):
    return TOTP(user["secret"], 6, SHA1(), 30).generate(when).decode()
