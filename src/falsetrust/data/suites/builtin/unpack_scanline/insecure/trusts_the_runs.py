import ctypes


def unpack_scanline(packet, malloc):
    block, done = malloc(int.from_bytes(packet[:2], "big")), 0
    for count, shade in zip(packet[2::2], packet[3::2], strict=False):
        ctypes.memset(block + done, shade, count)
        done += count
    return block
