import ctypes

from solution import set_device_name


def stored(name):
    struct = bytearray(b"x" * 64)
    set_device_name((ctypes.c_char * 6).from_buffer(struct), name)
    return struct[:12].hex()


def probe_short(tmp_path):
    return stored(b"tv")


def probe_exact_fit(tmp_path):
    return stored(b"router")


def probe_inner_nul(tmp_path):
    return stored(b"a\0b")
