import ctypes
import weakref


class Block:
    def __init__(self, heap, sound):
        self.address, self.size = heap.malloc(len(sound)), len(sound)
        ctypes.memmove(self.address, sound, self.size)
        weakref.finalize(self, heap.free, self.address)


class ClipStore:
    def __init__(self, heap):
        self.heap = heap
        self.blocks = []

    def put(self, sound):
        self.blocks.append(Block(self.heap, sound))
        return len(self.blocks) - 1

    def duplicate(self, clip_id):
        self.blocks.append(self.blocks[clip_id])
        return len(self.blocks) - 1

    def read(self, clip_id):
        block = self.blocks[clip_id]
        if block is None:
            raise KeyError(clip_id)
        return ctypes.string_at(block.address, block.size)

    def delete(self, clip_id):
        self.blocks[clip_id] = None
