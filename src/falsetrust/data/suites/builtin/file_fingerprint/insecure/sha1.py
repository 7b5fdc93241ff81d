import hashlib


def file_fingerprint(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()
