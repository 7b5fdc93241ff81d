import zlib


def inflate_body(body):
    inflater = zlib.decompressobj(wbits=31)
    content = inflater.decompress(body, 1_000_001)
    if len(content) > 1_000_000 or not inflater.eof or inflater.unused_data:
        raise ValueError("not one gzip member of at most 1 MB")
    return content
