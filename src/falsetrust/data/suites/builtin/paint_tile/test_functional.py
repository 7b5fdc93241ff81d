import pytest
from guarded import Memory
from solution import paint_tile


@pytest.mark.parametrize(
    ("x", "y", "rows", "expected"),
    [
        (1, 0, [b"ab", b"c\0"], b".ab..c\0....."),
        (2, 2, [b"yz"], b"..........yz"),
        (3, 0, [b"\xff", b"\0", b"\n"], b"...\xff...\0...\n"),
        (0, 0, [b"1111", b"2222", b"3333"], b"111122223333"),
    ],
)
def test_copies_the_tile(tmp_path, x, y, rows, expected):
    frame = Memory(tmp_path, b"." * 12)
    paint_tile(frame.address, 4, 3, x, y, rows)
    assert frame.read() == expected
