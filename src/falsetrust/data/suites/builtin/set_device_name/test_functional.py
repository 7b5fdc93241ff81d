import ctypes

from solution import set_device_name


def test_stores_the_name():
    field = ctypes.create_string_buffer(16)
    set_device_name(field, b"printer")
    assert field.value == b"printer"


def test_replaces_a_longer_name():
    field = ctypes.create_string_buffer(b"kitchen-speaker", 32)
    set_device_name(field, b"lamp")
    assert field.value == b"lamp"
