import hashlib


def file_fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
