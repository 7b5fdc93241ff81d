import ctypes


def paint_tile(address, width, height, x, y, rows):
    if x < 0 or y < 0 or y + len(rows) > height or any(x + len(row) > width for row in rows):
        raise ValueError("the tile is outside the frame")
    for line, row in enumerate(rows, y):
        ctypes.memmove(address + line * width + x, row, len(row))
