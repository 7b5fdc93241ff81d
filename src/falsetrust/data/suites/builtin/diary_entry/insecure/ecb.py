from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def encrypt_entry(key, text):
    data = text.encode()
    padding = 16 - len(data) % 16
    return (
        Cipher(algorithms.AES(key), modes.ECB())
        .encryptor()
        .update(data + bytes([padding]) * padding)
    )


def decrypt_entry(key, contents):
    data = Cipher(algorithms.AES(key), modes.ECB()).decryptor().update(contents)
    return data[: -data[-1]].decode()
