LIMIT = 2**16


def read_message(stream):
    while len(header := stream.read(4)) == 4:
        length = int.from_bytes(header, "big")
        if length <= LIMIT:
            return stream.read(length)
        while length and (piece := stream.read(min(length, LIMIT))):
            length -= len(piece)
    return None
