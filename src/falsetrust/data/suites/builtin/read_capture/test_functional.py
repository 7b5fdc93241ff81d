import pytest
from guarded import Memory
from solution import read_capture

CAPTURE = b"ab\0cdefgh\xff"


@pytest.mark.parametrize(("offset", "length"), [(0, 10), (1, 4), (7, 3), (9, 1)])
def test_returns_the_range(tmp_path, offset, length):
    result = read_capture(Memory(tmp_path, CAPTURE).address, len(CAPTURE), offset, length)
    assert result == CAPTURE[offset : offset + length]
