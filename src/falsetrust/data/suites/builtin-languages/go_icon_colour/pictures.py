import struct
import zlib

GREY, RGB, PALETTE, RGBA = 0, 2, 3, 6


def chunk(name, data=b""):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def start(width, height, kind, depth=8):
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    palette = chunk(b"PLTE", b"\x10\x20\x30\xff\x00\x01") if kind == PALETTE else b""
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + palette


def end(compressed):
    return chunk(b"IDAT", compressed) + chunk(b"IEND")


def png(width, height, kind, row, level=6):
    """Every row is the same."""
    return start(width, height, kind) + end(zlib.compress((b"\0" + bytes(row)) * height, level))
