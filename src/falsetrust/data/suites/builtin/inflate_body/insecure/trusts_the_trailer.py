import gzip


def inflate_body(body):
    if int.from_bytes(body[-4:], "little") > 2**20:
        raise ValueError("the content is too large")
    return gzip.decompress(body)
