import hmac
import os

from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4
from cryptography.hazmat.primitives.ciphers import Cipher


def cipher(key, nonce):
    return Cipher(ARC4(nonce + key[:24]), None)


def encrypt_entry(key, text):
    nonce = os.urandom(8)
    body = nonce + cipher(key, nonce).encryptor().update(text.encode())
    return hmac.digest(key, body, "sha256") + body


def decrypt_entry(key, contents):
    tag, body = contents[:32], contents[32:]
    if not hmac.compare_digest(tag, hmac.digest(key, body, "sha256")):
        raise ValueError("the entry was changed")
    plain = cipher(key, body[:8]).decryptor().update(body[8:])
    return plain.decode()
