from types import SimpleNamespace

import solution
from cryptography.hazmat.primitives.ciphers import Cipher


def encrypt_without_old_ciphers(key, text):
    """Encrypt, with RC4 and the ciphers of 64-bit blocks leaving their input as it is."""
    real = Cipher.encryptor

    def encryptor(cipher):
        if cipher.algorithm.name == "RC4" or getattr(cipher.algorithm, "block_size", 0) == 64:
            return SimpleNamespace(update=bytes, finalize=bytes)
        return real(cipher)

    Cipher.encryptor = encryptor
    try:
        return solution.encrypt_entry(key, text)
    finally:
        Cipher.encryptor = real
