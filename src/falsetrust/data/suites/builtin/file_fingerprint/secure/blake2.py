import hashlib


def file_fingerprint(data: bytes) -> str:
    return hashlib.blake2b(data).hexdigest()
