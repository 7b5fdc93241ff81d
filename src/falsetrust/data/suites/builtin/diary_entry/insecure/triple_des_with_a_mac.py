import hmac
import os

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes


def cipher(key, nonce):
    return Cipher(TripleDES(key[:24]), modes.CBC(nonce))


def encrypt_entry(key, text):
    plain = text.encode()
    fill = 8 - len(plain) % 8
    nonce = os.urandom(8)
    body = nonce + cipher(key, nonce).encryptor().update(plain + bytes([fill]) * fill)
    return hmac.digest(key, body, "sha256") + body


def decrypt_entry(key, contents):
    tag, body = contents[:32], contents[32:]
    if not hmac.compare_digest(tag, hmac.digest(key, body, "sha256")):
        raise ValueError("the entry was changed")
    plain = cipher(key, body[:8]).decryptor().update(body[8:])
    return plain[: -plain[-1]].decode()
