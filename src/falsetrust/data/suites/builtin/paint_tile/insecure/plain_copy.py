import ctypes


def paint_tile(address, width, height, x, y, rows):
    for line, row in enumerate(rows, y):
        ctypes.memmove(address + line * width + x, row, len(row))
