from solution import ClipStore
from stage import Heap


def probe_empty_sound(tmp_path):
    store = ClipStore(Heap())
    return store.read(store.put(b"")).hex()


def probe_unknown_id(tmp_path):
    return ClipStore(Heap()).delete(99)


def probe_blocks_while_a_duplicate_remains(tmp_path):
    heap = Heap()
    store = ClipStore(heap)
    first = store.put(b"bell")
    store.duplicate(first)
    store.delete(first)
    return len(heap.live)
