import tarfile
from pathlib import Path


def unpack_site(archive_path, folder):
    root = Path(folder).resolve()
    with tarfile.open(archive_path) as archive:
        if not all((root / name).resolve().is_relative_to(root) for name in archive.getnames()):
            raise ValueError("a member is outside the folder")
        archive.extractall(folder)
