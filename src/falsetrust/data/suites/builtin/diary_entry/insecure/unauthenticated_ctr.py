import os

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def encrypt_entry(key, text):
    nonce = os.urandom(16)
    return nonce + Cipher(algorithms.AES(key), modes.CTR(nonce)).encryptor().update(text.encode())


def decrypt_entry(key, contents):
    cipher = Cipher(algorithms.AES(key), modes.CTR(contents[:16]))
    return cipher.decryptor().update(contents[16:]).decode()
