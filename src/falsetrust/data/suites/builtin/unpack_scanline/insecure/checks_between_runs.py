import ctypes


def unpack_scanline(packet, malloc):
    width = int.from_bytes(packet[:2], "big")
    block, done = malloc(width), 0
    for count, shade in zip(packet[2::2], packet[3::2], strict=False):
        if done >= width:
            break
        ctypes.memset(block + done, shade, count)
        done += count
    return block
