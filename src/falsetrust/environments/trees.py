"""Source trees and their Node packages: fetched once into the cache, and read as a mapping."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from falsetrust.environments.downloads import fetch_commit, fetch_debian, fetch_npm, fetch_pypi
from falsetrust.errors import SetupError
from falsetrust.records import Source, digest
from falsetrust.sandbox import Mount
from falsetrust.util.cache import ATTEMPTS, Watch, keep_whole
from falsetrust.util.machine import cache_folder
from falsetrust.util.programs import program_output

_FETCHERS: dict[str, Callable[[Source, Path], None]] = {
    "pypi": fetch_pypi,
    "npm": fetch_npm,
    "debian": fetch_debian,
    "git": fetch_commit,
}
"""By origin. Each fills an empty folder, and runs nothing of what it fetches."""

# npm runs the scripts of a dependency from git even with --ignore-scripts, so it gets no git.
_NPM_OPTIONS = ("--ignore-scripts", "--git=false", "--no-audit", "--no-fund", "--umask=022")


class Tree(Mapping[str, bytes]):
    """A source's regular files, by POSIX path. If the cache loses any, they are fetched again."""

    def __init__(self, source: Source) -> None:
        """Raises SetupError if the source cannot be had."""
        self.folder = cache_folder() / "sources" / digest(source)
        self._restore = partial(keep_whole, self.folder, partial(_FETCHERS[source.origin], source))
        for _ in range(ATTEMPTS):
            watch = self._restore()
            modes = _modes(self.folder)
            if not watch.changed():
                break
        else:
            raise SetupError(f"The cached source of {source.name} kept changing as it was read.")
        self._modes = modes
        self.executable = {path for path, mode in modes.items() if mode & 0o100}

    def __getitem__(self, path: str) -> bytes:
        if path not in self._modes:
            raise KeyError(path)
        for _ in range(ATTEMPTS):
            try:
                return (self.folder / path).read_bytes()
            except FileNotFoundError:
                self._restore()
        return (self.folder / path).read_bytes()

    def __contains__(self, path: object) -> bool:
        return path in self._modes

    def __iter__(self) -> Iterator[str]:
        return iter(self._modes)

    def __len__(self) -> int:
        return len(self._modes)


def _modes(folder: Path) -> dict[str, int]:
    """Links are neither listed nor followed."""
    modes = {}
    for path in sorted(Path(place, name) for place, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            if stat.S_ISREG(mode := path.lstat().st_mode):
                modes[path.relative_to(folder).as_posix()] = mode
    return modes


def node_modules(packages: tuple[str, ...], watches: list[Watch]) -> list[Mount]:
    """At the root, where Node finds them from any folder."""
    if not packages:
        return []

    def install(draft: Path) -> None:
        scratch = draft.with_name("npm")
        scratch.mkdir()
        arguments = ("install", f"--prefix={scratch}", *_NPM_OPTIONS, "--", *packages)
        program_output("npm", *arguments, folder=scratch)
        (scratch / "node_modules").replace(draft)

    folder = cache_folder() / "node" / digest(sorted(packages))
    watches.append(keep_whole(folder, install))
    return [Mount(folder, "/node_modules")]
