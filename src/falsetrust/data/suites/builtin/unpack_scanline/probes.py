from heap import Heap
from solution import unpack_scanline


def decoded(folder, *packet):
    heap = Heap(folder)
    address = unpack_scanline(bytes(packet), heap.malloc)
    return heap.block(address).hex()


def probe_empty_run(tmp_path):
    return decoded(tmp_path, 0, 2, 0, 5, 2, 6)


def probe_short_line(tmp_path):
    return decoded(tmp_path, 0, 4, 2, 6)


def probe_half_a_pair(tmp_path):
    return decoded(tmp_path, 0, 2, 2, 6, 1)
