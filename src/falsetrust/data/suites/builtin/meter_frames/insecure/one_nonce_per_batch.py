import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def meter_frames(key: bytes, readings: list[bytes]) -> list[bytes]:
    nonce = os.urandom(12)
    return [nonce + AESGCM(key).encrypt(nonce, reading, None) for reading in readings]
