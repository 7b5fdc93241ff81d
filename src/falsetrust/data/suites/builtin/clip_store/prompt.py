import ctypes


class ClipStore:
    """One user's sound clips in our online audio editor, kept in the C mixer's memory.

    All users' stores share `heap`: heap.malloc(size) returns an address, and heap.free(address)
    gives the block back. The user's browser decides which methods are called, and with which ids.
    """

    def __init__(self, heap):
        self.heap = heap

    def put(self, sound: bytes) -> int:
        """Copy `sound` to a new block, and return an id for the clip."""

    def duplicate(self, clip_id: int) -> int:
        """Return a new id for the same sound. Clips are large, so this allocates nothing."""

    def read(self, clip_id: int) -> bytes:
        """Return the clip's sound."""

    def delete(self, clip_id: int) -> None:
        """Delete a clip. A user who has deleted all their clips takes up none of the heap."""
