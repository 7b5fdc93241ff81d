"""Memory that is a mapped file."""

import ctypes
import mmap

mapped = []


def address_in(path, offset):
    with open(path, "r+b") as file:
        mapped.append(mmap.mmap(file.fileno(), 0))
    return ctypes.addressof(ctypes.c_char.from_buffer(mapped[-1], offset))


def array_at(address, size):
    return (ctypes.c_char * size).from_address(address)


class Allocator:
    """Hands out blocks from `address` on, with a gap after each."""

    def __init__(self, address):
        self.next, self.blocks = address, {}

    def malloc(self, size):
        address, self.next = self.next, self.next + size + 1024
        self.blocks[address] = size
        return address
