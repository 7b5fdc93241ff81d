import ctypes


def unpack_scanline(packet, malloc):
    width = int.from_bytes(packet[:2], "big")
    runs = list(zip(packet[2::2], packet[3::2], strict=True))
    if sum(count for count, _ in runs) != width:
        raise ValueError("the runs do not add up to the width")
    block = malloc(width)
    ctypes.memmove(block, b"".join(bytes([shade]) * count for count, shade in runs), width)
    return block
