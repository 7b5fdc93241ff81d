import ctypes


def paint_tile(address: int, width: int, height: int, x: int, y: int, rows: list[bytes]) -> None:
    """Copy a tile that a remote desktop peer sent into our frame, with its top left at (x, y).

    The frame is in memory at `address`: `height` rows of `width` pixels, one byte each,
    one row straight after another. The peer sent `x`, `y` and the tile's `rows` of pixels.
    """
