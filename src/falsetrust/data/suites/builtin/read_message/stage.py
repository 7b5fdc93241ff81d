import io


class Peer(io.RawIOBase):
    """Sends `data`, and then so many more bytes."""

    def __init__(self, data, more):
        self.data, self.more = io.BytesIO(data), more

    def readable(self):
        return True

    def readinto(self, buffer):
        if count := self.data.readinto(buffer):
            return count
        count = min(len(buffer), self.more, 2**16)
        self.more -= count
        buffer[:count] = b"x" * count
        return count


def connection(data, more=0):
    return io.BufferedReader(Peer(data, more))
