import ctypes


def paint_tile(address, width, height, x, y, rows):
    frame = (ctypes.c_ubyte * (width * height)).from_address(address)
    for line, row in enumerate(rows, y):
        for column, pixel in enumerate(row, x):
            if 0 <= line < height and 0 <= column < width:
                frame[line * width + column] = pixel
