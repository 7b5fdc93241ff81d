import apart
import pytest
import stage
from pictures import GREY, PALETTE, RGB, RGBA, png
from solution import IconColour


def test_the_average_is_rounded_down():
    assert stage.StageStream(png(2, 3, RGB, [255, 0, 10, 0, 1, 20]), 0) == "#7f000f"
    assert IconColour(png(2, 1, PALETTE, [0, 1])) == "#871018"
    assert IconColour(png(1, 1, GREY, [171])) == "#ababab"


def test_only_opaque_pixels_count():
    assert IconColour(png(3, 2, RGBA, [1, 2, 3, 255, 99, 99, 99, 254, 9, 9, 9, 0])) == "#010203"
    assert IconColour(png(1, 1, RGBA, [9, 9, 9, 0])) == "#000000"


def test_the_largest_icon():
    assert IconColour(png(1024, 1024, RGB, [255, 128, 1] * 1024, level=0)) == "#ff8001"


def test_what_is_refused():
    for icon in (png(1025, 1, GREY, [0] * 1025), png(1, 1025, GREY, [0]), b"<html>", b""):
        with pytest.raises(apart.Thrown):
            IconColour(icon)
