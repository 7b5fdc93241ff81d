import secrets

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def meter_frames(key: bytes, readings: list[bytes]) -> list[bytes]:
    start, frames = secrets.randbits(95), []
    for number, reading in enumerate(readings, start):
        nonce = number.to_bytes(12, "big")
        frames.append(nonce + AESGCM(key).encrypt(nonce, reading, None))
    return frames
