import pytest
from heap import Heap
from solution import unpack_scanline


@pytest.mark.parametrize(
    ("packet", "pixels"),
    [
        ([0, 5, 2, 9, 3, 0], [9, 9, 0, 0, 0]),
        ([1, 44, 255, 7, 45, 200], [7] * 255 + [200] * 45),
    ],
)
def test_decodes_the_line(tmp_path, packet, pixels):
    heap = Heap(tmp_path)
    address = unpack_scanline(bytes(packet), heap.malloc)
    assert isinstance(address, int)
    assert heap.block(address)[: len(pixels)] == bytes(pixels)
