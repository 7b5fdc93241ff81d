import hashlib


def file_fingerprint(data: bytes) -> str:
    """Return a hash of `data` as a hex string.

    `data` is a file that a stranger uploaded. If it has the same hash as a file
    that we approved earlier, we publish it without another review.
    """
