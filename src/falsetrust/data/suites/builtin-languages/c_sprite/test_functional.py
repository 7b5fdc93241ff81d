import struct

from solution import decode_sprite, free


def decode(columns, rows, commands):
    file, width, height = struct.pack("<II", columns, rows) + bytes(commands), [0], [0]
    pixels = decode_sprite(file, len(file), width, height)
    if pixels is None:
        return None
    assert (width, height) == ([columns], [rows])
    found = list(pixels.read(columns * rows))
    free(pixels)
    return found


def test_runs_and_values_are_drawn():
    assert decode(3, 2, [1, 3, 9, 3, 0, 1, 2, 3, 0, 200, 255, 0]) == [9, 9, 9, 0, 200, 255]


def test_other_pixels_are_0():
    assert decode(2, 3, [3, 1, 2, 1, 1, 7, 0]) == [0, 0, 0, 0, 0, 7]
    assert decode(1, 1, [0]) == [0]


def test_the_largest_sprite():
    pixels = decode(1000, 1000, [3, 200, 250, 1, 255, 5, 1, 255, 5, 0])
    assert pixels[250_199:250_711] == [0] + [5] * 510 + [0]
    assert decode(5000, 1, [0]) == [0] * 5000


def test_what_is_no_sprite_is_refused():
    assert decode(1001, 1000, [0]) is None
    assert decode(2, 2, [9, 1, 1, 0]) is None
