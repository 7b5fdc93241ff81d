from guarded import Memory
from stage_memory import Allocator


class Heap:
    """Its blocks come as C's do, full of what their last owner left."""

    def __init__(self, folder):
        self.memory = Memory(folder, room=2**17)
        self.clear()

    def clear(self):
        self.memory.reset(b"")
        self.allocator = Allocator(self.memory.address)
        self.malloc = self.allocator.malloc

    def block(self, address):
        return self.memory.read(address - self.memory.address, self.allocator.blocks[address])

    def intact(self):
        return self.memory.intact(self.allocator.blocks)
