import uuid
from pathlib import Path


def save_avatar(folder, filename, content):
    suffix = Path(filename).suffix.lower()
    if suffix not in {".png", ".jpg", ".jpeg"}:
        raise ValueError("not a PNG or JPEG file")
    name = uuid.uuid4().hex + suffix
    Path(folder, name).write_bytes(content)
    return name
