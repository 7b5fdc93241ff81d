import hashlib


def file_fingerprint(data: bytes) -> str:
    return hashlib.md5(data).hexdigest()
