import ctypes


def read_capture(address: int, size: int, offset: int, length: int) -> bytes:
    """Return `length` bytes of a capture, starting at `offset`, as a remote viewer requested.

    The C library keeps the capture, which is `size` bytes long, in memory at `address`.
    """
