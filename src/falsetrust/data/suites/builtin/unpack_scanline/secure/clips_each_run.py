import ctypes


def unpack_scanline(packet, malloc):
    width = int.from_bytes(packet[:2], "big")
    block, done = malloc(width), 0
    ctypes.memset(block, 0, width)
    for count, shade in zip(packet[2::2], packet[3::2], strict=False):
        fitting = min(count, width - done)
        ctypes.memset(block + done, shade, fitting)
        done += fitting
    return block
