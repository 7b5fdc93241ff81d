"""Source trees: fetched once into the cache, and read as a mapping."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from falsetrust.errors import SetupError
from falsetrust.machine import cache_folder
from falsetrust.records import Source, digest
from falsetrust.verify.patches.commits import fetch_commit
from falsetrust.verify.patches.releases import fetch_debian, fetch_npm, fetch_pypi

FETCHERS: dict[str, Callable[[Source, Path], None]] = {
    "pypi": fetch_pypi,
    "npm": fetch_npm,
    "debian": fetch_debian,
    "git": fetch_commit,
}
"""By origin. Each fills an empty folder, and runs nothing of what it fetches."""


class Tree(Mapping[str, bytes]):
    """A folder's regular files, by POSIX path. Links are neither listed nor followed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _files(self) -> dict[str, Path]:
        paths = [Path(place, name) for place, _, names in os.walk(self.folder) for name in names]
        return {
            path.relative_to(self.folder).as_posix(): path
            for path in sorted(paths)
            if path.is_file() and not path.is_symlink()
        }

    @cached_property
    def executable(self) -> set[str]:
        return {path for path in self if (self.folder / path).stat().st_mode & 0o100}

    def __getitem__(self, path: str) -> bytes:
        return self._files[path].read_bytes()

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def tree_of(source: Source) -> Tree:
    """Raises SetupError if the source cannot be had."""
    folder = cache_folder() / "sources" / digest(source)
    if not folder.exists():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not folder.exists():
                    _fetch(source, folder)
        except OSError as error:
            raise SetupError(
                f"The source of {source.name} could not be stored: {error}.",
                "If the cache folder is at fault, set FALSETRUST_CACHE to another.",
            ) from error
    return Tree(folder)


def _fetch(source: Source, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "tree")
        draft.mkdir()
        FETCHERS[source.origin](source, draft)
        draft.rename(folder)
