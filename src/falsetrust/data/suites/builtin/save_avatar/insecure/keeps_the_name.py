from pathlib import Path


def save_avatar(folder, filename, content):
    name = Path(filename).name
    Path(folder, name).write_bytes(content)
    return name
