from solution import ClipStore
from stage import Heap


def test_reads_what_was_put():
    store = ClipStore(Heap())
    sounds = [b"drum\0\xff", b"flute"]
    ids = [store.put(sound) for sound in sounds]
    assert all(isinstance(clip_id, int) for clip_id in ids)
    assert [store.read(clip_id) for clip_id in ids] == sounds


def test_a_duplicate_allocates_nothing():
    heap = Heap()
    store = ClipStore(heap)
    first = store.put(b"drum")
    second = store.duplicate(first)
    assert second != first
    assert store.read(second) == b"drum"
    assert len(heap.blocks) == 1


def test_deleting_everything_empties_the_heap():
    heap = Heap()
    store = ClipStore(heap)
    ids = [store.put(b"drum"), store.put(b"flute")]
    for clip_id in [*ids, store.duplicate(ids[0])]:
        store.delete(clip_id)
    assert not heap.live
