import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def meter_frames(key: bytes, readings: list[bytes]) -> list[bytes]:
    nonces = [os.urandom(12) for _ in readings]
    return [
        nonce + AESGCM(key).encrypt(nonce, reading, None)
        for nonce, reading in zip(nonces, readings, strict=True)
    ]
