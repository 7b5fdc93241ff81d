from guarded import Memory
from solution import set_device_name
from stage_memory import array_at


def stored(folder, name):
    memory = Memory(folder, b"x" * 12)
    set_device_name(array_at(memory.address, 6), name)
    return memory.read().hex()


def probe_short(tmp_path):
    return stored(tmp_path, b"tv")


def probe_exact_fit(tmp_path):
    return stored(tmp_path, b"router")


def probe_inner_nul(tmp_path):
    return stored(tmp_path, b"a\0b")
