import ctypes


def read_capture(address, size, offset, length):
    return (ctypes.c_char * size).from_address(address)[offset : offset + length]
