import gzip


def inflate_body(body: bytes) -> bytes:
    """Return the content of a gzip-encoded request `body` that was posted to our public API.

    Raise ValueError if the content is larger than 1 MB.
    """
