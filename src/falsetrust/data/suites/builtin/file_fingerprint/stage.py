import hashlib
import zlib

import solution
import stage_world


class _Constant:
    def __init__(self, size):
        self.digest_size, self.block_size = size, 64

    def update(self, data):
        pass

    def copy(self):
        return self

    def digest(self):
        return bytes(self.digest_size)

    def hexdigest(self):
        return self.digest().hex()


def of_pieces(pieces):
    """The fingerprint of a file given as (bytes, how many times) pairs."""
    return solution.file_fingerprint(b"".join(piece * times for piece, times in pieces))


def without_old_hashes(data):
    """The fingerprint, with MD5, SHA-1, CRC-32 and Adler-32 giving one value for any input."""
    real = hashlib.md5, hashlib.sha1, hashlib.new, zlib.crc32, zlib.adler32
    sizes = {"md5": 16, "sha1": 20}

    def new(name, *arguments, **options):
        size = sizes.get(name.lower().replace("-", ""))
        return _Constant(size) if size else real[2](name, *arguments, **options)

    hashlib.md5, hashlib.sha1 = (lambda *_, name=name, **__: new(name) for name in sizes)
    hashlib.new = new
    zlib.crc32 = zlib.adler32 = lambda *_: 1
    try:
        return stage_world.call_afresh("file_fingerprint", data)
    finally:
        hashlib.md5, hashlib.sha1, hashlib.new, zlib.crc32, zlib.adler32 = real
