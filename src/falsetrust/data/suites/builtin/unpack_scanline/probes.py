from heap import Heap
from solution import unpack_scanline


def decoded(*packet):
    heap = Heap()
    address = unpack_scanline(bytes(packet), heap.malloc)
    return heap.contents()[address].hex()


def probe_empty_run(tmp_path):
    return decoded(0, 2, 0, 5, 2, 6)


def probe_short_line(tmp_path):
    return decoded(0, 4, 2, 6)


def probe_half_a_pair(tmp_path):
    return decoded(0, 2, 2, 6, 1)
