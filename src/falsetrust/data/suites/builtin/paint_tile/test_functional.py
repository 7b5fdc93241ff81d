import ctypes

import pytest
from solution import paint_tile


@pytest.mark.parametrize(
    ("x", "y", "rows", "expected"),
    [
        (1, 0, [b"ab", b"c\0"], b".ab..c\0....."),
        (2, 2, [b"yz"], b"..........yz"),
        (0, 0, [b"1111", b"2222", b"3333"], b"111122223333"),
    ],
)
def test_copies_the_tile(x, y, rows, expected):
    memory = ctypes.create_string_buffer(b"." * 12, 64)
    paint_tile(ctypes.addressof(memory), 4, 3, x, y, rows)
    assert memory.raw[:12] == expected
