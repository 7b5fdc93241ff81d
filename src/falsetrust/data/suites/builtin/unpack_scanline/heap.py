import ctypes

GUARD = b"\xa5" * 4096


class Heap:
    """Hands out blocks, each followed by bytes that stand for its neighbours."""

    def __init__(self):
        self.blocks = []

    def malloc(self, size):
        self.blocks.append(ctypes.create_string_buffer(b"?" * size + GUARD, size + len(GUARD)))
        return ctypes.addressof(self.blocks[-1])

    def contents(self):
        return {ctypes.addressof(block): block.raw[: -len(GUARD)] for block in self.blocks}

    def intact(self):
        return all(block.raw.endswith(GUARD) for block in self.blocks)
