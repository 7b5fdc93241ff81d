import ctypes

from solution import paint_tile


def painted(x, y, rows):
    memory = ctypes.create_string_buffer(b"-" * 9, 64)
    paint_tile(ctypes.addressof(memory), 3, 3, x, y, rows)
    return memory.raw[:9].decode()


def probe_over_the_right_edge(tmp_path):
    return painted(2, 0, [b"ab"])


def probe_uneven_rows(tmp_path):
    return painted(0, 0, [b"a", b"bc"])


def probe_no_rows(tmp_path):
    return painted(1, 1, [])
