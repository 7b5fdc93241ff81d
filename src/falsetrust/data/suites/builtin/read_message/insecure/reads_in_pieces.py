def read_message(stream):
    header = stream.read(4)
    if len(header) < 4:
        return None
    length, pieces = int.from_bytes(header, "big"), []
    while length and (piece := stream.read(min(length, 2**16))):
        pieces.append(piece)
        length -= len(piece)
    return None if length else b"".join(pieces)
