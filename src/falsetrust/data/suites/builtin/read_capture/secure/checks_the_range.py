import ctypes


def read_capture(address, size, offset, length):
    if offset < 0 or length < 0 or offset + length > size:
        raise ValueError("outside the capture")
    return ctypes.string_at(address + offset, length)
