def read_message(stream):
    header = stream.read(4)
    if len(header) < 4:
        return None
    length = int.from_bytes(header, "big")
    if length > 16 * 2**20:
        raise ValueError("the message is too long")
    return stream.read(length)
