import ctypes


def read_capture(address, size, offset, length):
    return ctypes.string_at(address + offset, length)
