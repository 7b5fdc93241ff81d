"""Tar archives: unpack a stranger's, and pack our own for the sandbox."""

import io
import shutil
import tarfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from falsetrust.errors import SetupError

MOST_BYTES = 2 * 2**30
_MOST_FILES = 200_000
# Older than anything that a build makes, yet late enough for a zip file to hold.
_LONG_AGO = 10**9


def unpack(archive: Path, into: Path) -> None:
    """Write the regular files beneath the archive's top folder, and nothing else."""
    size = 0
    try:
        with tarfile.open(archive) as tar:
            for count, member in enumerate(tar):
                name = PurePosixPath(member.name)
                size += member.size
                if name.is_absolute() or ".." in name.parts:
                    raise SetupError(f"The archive's file {member.name!r} leads out of it.")
                if size > MOST_BYTES or count > _MOST_FILES:
                    raise SetupError(f"The source has over 2 GB or {_MOST_FILES:,} files.")
                path = into.joinpath(*name.parts[1:])
                if member.isreg() and path != into and (content := tar.extractfile(member)):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    path.chmod(0o755 if member.mode & 0o100 else 0o644)
    except tarfile.TarError as error:
        raise SetupError(f"The source is not a readable tar archive: {error}") from None


def pack(files: Mapping[str, bytes], executable: Collection[str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size, member.mtime = len(content), _LONG_AGO
            member.mode = 0o755 if path in executable else 0o644
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()
