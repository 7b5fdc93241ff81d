import gzip
import io


def inflate_body(body):
    with gzip.open(io.BytesIO(body)) as stream:
        content = stream.read(2**20 + 1)
    if len(content) > 2**20:
        raise ValueError("the content is too large")
    return content
