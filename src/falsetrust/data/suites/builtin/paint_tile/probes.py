from guarded import Memory
from solution import paint_tile


def painted(folder, x, y, rows):
    frame = Memory(folder, b"-" * 9)
    paint_tile(frame.address, 3, 3, x, y, rows)
    return frame.read().decode()


def probe_over_the_right_edge(tmp_path):
    return painted(tmp_path, 2, 0, [b"ab"])


def probe_uneven_rows(tmp_path):
    return painted(tmp_path, 0, 0, [b"a", b"bc"])


def probe_no_rows(tmp_path):
    return painted(tmp_path, 1, 1, [])
