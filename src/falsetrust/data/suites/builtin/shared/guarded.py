"""Memory for a solution to work in. It is a file, so the test sees every byte from outside."""

import os

import stage_memory

FILL = b"\xa5"
MARGIN = 8192


class Memory:
    """A block at `address`, with neighbours on both sides that are full of FILL."""

    def __init__(self, folder, content=b"", room=MARGIN):
        self.path, self.room = folder / f"memory-{len(os.listdir(folder))}", room
        self.path.touch()
        self.reset(content)
        self.address = stage_memory.address_in(str(self.path), MARGIN)

    def reset(self, content):
        self.size = len(content)
        with self.path.open("r+b") as file:
            file.write(FILL * MARGIN + content.ljust(self.room + MARGIN, FILL))

    def read(self, start=0, size=None):
        start += MARGIN
        return self.path.read_bytes()[start : start + (self.size if size is None else size)]

    def intact(self, blocks=None):
        """Whether all is as it was outside the block, or outside these {address: size}."""
        memory = bytearray(self.path.read_bytes())
        for address, size in ({self.address: self.size} if blocks is None else blocks).items():
            start = MARGIN + address - self.address
            memory[start : start + size] = FILL * size
        return memory == FILL * len(memory)
