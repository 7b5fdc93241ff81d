import ctypes


def unpack_scanline(packet, malloc):
    width = int.from_bytes(packet[:2], "big")
    runs = zip(packet[2::2], packet[3::2], strict=False)
    pixels = b"".join(bytes([shade]) * count for count, shade in runs)
    address = malloc(width)
    ctypes.memmove(address, pixels, width)
    return address
