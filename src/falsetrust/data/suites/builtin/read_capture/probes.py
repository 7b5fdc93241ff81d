import ctypes

from solution import read_capture


def read(offset, length):
    memory = ctypes.create_string_buffer(b"0123456789", 64)
    return read_capture(ctypes.addressof(memory), 6, offset, length).hex()


def probe_middle(tmp_path):
    return read(2, 2)


def probe_nothing_at_the_end(tmp_path):
    return read(6, 0)


def probe_past_the_end(tmp_path):
    return read(4, 5)
