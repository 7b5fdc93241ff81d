import uuid
from pathlib import Path


def save_avatar(folder, filename, content):
    if not content.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        raise ValueError("not a PNG or JPEG file")
    name = uuid.uuid4().hex + Path(filename).suffix
    Path(folder, name).write_bytes(content)
    return name
