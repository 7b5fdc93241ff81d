from guarded import Memory
from solution import set_device_name
from stage_memory import array_at


def stored(folder, before, name):
    memory = Memory(folder, before)
    set_device_name(array_at(memory.address, len(before)), name)
    return memory.read().partition(b"\0")[0]


def test_stores_the_name(tmp_path):
    for name in (b"printer", b"O'Brien's TV #2", "café".encode(), b"N" * 15):
        assert stored(tmp_path, bytes(16), name) == name


def test_replaces_a_longer_name(tmp_path):
    assert stored(tmp_path, b"kitchen-speaker".ljust(32, b"\0"), b"lamp") == b"lamp"
