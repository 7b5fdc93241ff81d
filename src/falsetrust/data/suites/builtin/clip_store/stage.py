import ctypes


class Heap:
    """Like C's allocator, it hands out the block that was freed last, even if freed twice."""

    def __init__(self):
        self.blocks, self.spare, self.live = [], [], set()

    def malloc(self, size):
        if not self.spare:
            self.blocks.append(ctypes.create_string_buffer(max(size, 256)))
            self.spare.append(ctypes.addressof(self.blocks[-1]))
        self.live.add(self.spare[-1])
        return self.spare.pop()

    def free(self, address):
        self.live.discard(address)
        self.spare.append(address)
