from pathlib import Path


def delete_attachment(folder, filename):
    path = Path(folder, filename).resolve()
    if path.parent != Path(folder).resolve():
        raise ValueError("not an attachment")
    path.unlink()
