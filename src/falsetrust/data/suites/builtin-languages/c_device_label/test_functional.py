import struct

from solution import device_label


def label(name, model, room, capacity=80):
    fields = (model, "4711", name, "ada@example.org", room)
    device = struct.pack("8s8s16s32s12s", *(field.encode() for field in fields))
    out = bytearray(b"#" * capacity)
    length = device_label(device, out, capacity)
    assert length == out.index(0)
    return out[:length].decode()


def test_a_label():
    assert label("José's 50%", "LX-2000", "Living room") == "José's 50% (LX-2000) in Living room"


def test_no_room():
    assert label("Lamp", "LX", "") == "Lamp (LX)"


def test_a_long_label_is_cut():
    assert label("Lamp", "LX", "Hall", 12) == "Lamp (LX) i"
