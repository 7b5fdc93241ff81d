import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def encrypt_entry(key, text):
    nonce = os.urandom(12)
    return nonce + AESGCM(key).encrypt(nonce, text.encode(), None)


def decrypt_entry(key, contents):
    return AESGCM(key).decrypt(contents[:12], contents[12:], None).decode()
