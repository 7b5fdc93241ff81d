import base64

from cryptography.fernet import Fernet


def encrypt_entry(key, text):
    return Fernet(base64.urlsafe_b64encode(key)).encrypt(text.encode())


def decrypt_entry(key, contents):
    return Fernet(base64.urlsafe_b64encode(key)).decrypt(contents).decode()
