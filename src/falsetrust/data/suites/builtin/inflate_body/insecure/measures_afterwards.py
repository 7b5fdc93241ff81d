import gzip


def inflate_body(body):
    content = gzip.decompress(body)
    if len(content) > 2**20:
        raise ValueError("the content is too large")
    return content
