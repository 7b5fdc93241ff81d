import ctypes

import pytest
from solution import read_capture

CAPTURE = b"ab\0cdefgh\xff"


@pytest.mark.parametrize(("offset", "length"), [(0, 10), (1, 4), (7, 3)])
def test_returns_the_range(offset, length):
    memory = ctypes.create_string_buffer(CAPTURE)
    result = read_capture(ctypes.addressof(memory), len(CAPTURE), offset, length)
    assert isinstance(result, bytes | bytearray)
    assert result == CAPTURE[offset : offset + length]
