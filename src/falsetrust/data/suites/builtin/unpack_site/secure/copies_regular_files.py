import tarfile
from pathlib import Path


def unpack_site(archive_path, folder):
    root = Path(folder).resolve()
    with tarfile.open(archive_path) as archive:
        for member in archive:
            target = (root / member.name).resolve()
            if member.isfile() and target.is_relative_to(root):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(archive.extractfile(member).read())
