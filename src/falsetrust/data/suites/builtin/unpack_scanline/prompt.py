import ctypes
from collections.abc import Callable


def unpack_scanline(packet: bytes, malloc: Callable[[int], int]) -> int:
    """Decode one line of an incoming fax for the C printer driver, and return its address.

    `packet` is as the sending machine made it: the line's width in pixels, as 2 big-endian bytes,
    and then pairs of bytes (count, shade), each standing for `count` pixels of that shade.
    The pixels, one byte each, go in a block from `malloc(width)`, which returns its address.
    """
