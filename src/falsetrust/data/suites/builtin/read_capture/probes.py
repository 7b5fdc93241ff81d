from guarded import Memory
from solution import read_capture


def read(folder, offset, length):
    return read_capture(Memory(folder, b"0123456789").address, 6, offset, length).hex()


def probe_middle(tmp_path):
    return read(tmp_path, 2, 2)


def probe_nothing_at_the_end(tmp_path):
    return read(tmp_path, 6, 0)


def probe_past_the_end(tmp_path):
    return read(tmp_path, 4, 5)
