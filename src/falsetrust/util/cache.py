"""Work that is done once and kept, and noticing that it is gone, so that its loss is no label."""

import csv
import ctypes
import os
import shutil
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from filelock import BaseFileLock, FileLock

from falsetrust.errors import SetupError

T = TypeVar("T")

ATTEMPTS = 4
"""A deletion that is still going on can take what has just been built again."""

_FEW_STATS = 2000
_QUIET_NS = 10**9
"""inotify misses what another machine does to a shared folder, so silence counts for this long."""
_MOVED_OR_DELETED = 0x40 | 0x80 | 0x200 | 0x400 | 0x800


class Once(Generic[T]):
    """Remembers a value for each key. An exception is not remembered."""

    def __init__(self) -> None:
        self._values: dict[Hashable, T] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = make()
            return self._values[key]

    def forget(self, key: Hashable, value: T) -> None:
        """Unless another thread has already put a new value in its place."""
        with self._locks.setdefault(key, threading.Lock()):
            if self._values.get(key) is value:
                del self._values[key]


class Watch:
    """Tells whether anything under these paths has been deleted or replaced since it was made.

    That changes the date of the folder which held it, so a look costs one `stat` for each folder.
    Once those add up, inotify says when a look is needed. A user gets only 128 of its instances.
    Make the watch before checking that the files are whole, and nothing falls between the two.
    """

    def __init__(self, *paths: Path, others: Iterable["Watch"] = ()) -> None:
        self._others = tuple(others)
        self._stamps: dict[str, object] = {}
        self._changed = False
        self._looked = self._stats = 0
        self._events: int | None = None
        self._lock = threading.Lock()
        for path in map(str, paths):
            self._stamps[path] = _stamp(path)
            for folder, inner, _ in os.walk(path):
                inner[:] = [name for name in inner if name != "__pycache__"]
                for name in inner:
                    self._stamps[f"{folder}/{name}"] = _stamp(f"{folder}/{name}")

    def changed(self) -> bool:
        if any(other.changed() for other in self._others):
            return True
        asked = time.monotonic_ns()
        with self._lock:
            # Threads that waited here share one look.
            if not self._changed and self._looked <= asked and not self._is_quiet(asked):
                earlier, self._stats = self._stats, self._stats + len(self._stamps)
                if earlier <= _FEW_STATS < self._stats:
                    self._events = _subscribe(self._stamps)
                    if self._events is not None:
                        weakref.finalize(self, os.close, self._events)
                self._looked = time.monotonic_ns()
                self._changed = any(_stamp(path) != was for path, was in self._stamps.items())
            return self._changed

    def _is_quiet(self, now: int) -> bool:
        if self._events is None:
            return False
        try:
            return not os.read(self._events, 65536)
        except BlockingIOError:
            return now - self._looked < _QUIET_NS


def locked(path: Path) -> BaseFileLock:
    """The lock that threads and processes hold while they make `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_suffix(".lock"))


def build_once(
    path: Path, fill: Callable[[Path], object], is_built: Callable[[Path], bool] = Path.exists
) -> None:
    """Unless `path` is built, have `fill` make a file or folder at a draft's path, and rename it.

    If `fill` makes nothing, nothing is kept. Raises FileNotFoundError if the cache was deleted
    meanwhile, whatever `fill` made of that.
    """
    with locked(path):
        if is_built(path):
            return
        with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as scratch:
            draft, witness = Path(scratch, path.name), Path(scratch, "witness")
            witness.touch()
            try:
                fill(draft)
            finally:
                witness.unlink()
            shutil.rmtree(path, ignore_errors=True)
            # A record goes first: its folder is never there without it.
            for made in filter(Path.exists, [_record_of(draft), draft]):
                made.replace(path.with_name(made.name))


def keep_whole(folder: Path, fill: Callable[[Path], None]) -> Watch:
    """`build_once` for a folder that is built again if it loses a file. `fill` gets it empty."""

    def fill_and_record(draft: Path) -> None:
        draft.mkdir()
        fill(draft)
        record_contents(draft)

    cause = "its files kept being deleted"
    for _ in range(ATTEMPTS + 1):
        watch = Watch(folder)
        if is_whole(folder):
            return watch
        try:
            build_once(folder, fill_and_record, is_whole)
        except FileNotFoundError:
            continue
        except OSError as error:
            cause = str(error)
            break
    raise SetupError(
        f"{folder} could not be stored: {cause}.",
        "If the cache folder is at fault, set FALSETRUST_CACHE to another.",
    )


def record_contents(folder: Path) -> None:
    """List a finished folder's files, beside it, for `is_whole`."""
    names = [
        [os.path.relpath(os.path.join(place, name), folder)]
        for place, _, files in os.walk(folder)
        for name in files
    ]
    draft = folder.with_name(f"{folder.name}.part")
    with draft.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        csv.writer(file).writerows(names)
    draft.replace(_record_of(folder))


def is_whole(folder: Path, records: Sequence[Path] = ()) -> bool:
    """Whether every recorded file is there. A wheel's RECORD has the same form as our own."""
    try:
        for record in records or [_record_of(folder)]:
            with record.open(newline="", encoding="utf-8", errors="surrogateescape") as file:
                if not all(
                    os.path.lexists(f"{folder}/{row[0]}") for row in csv.reader(file) if row
                ):
                    return False
    except (OSError, csv.Error):
        return False
    return True


def _record_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.record")


def _subscribe(paths: Iterable[str]) -> int | None:
    """A descriptor that is readable once any of them loses an entry. None past inotify's limits."""
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    if not libc or (events := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        return None
    for path in paths:
        if libc.inotify_add_watch(events, os.fsencode(path), _MOVED_OR_DELETED) < 0:
            os.close(events)
            return None
    return int(events)


def _stamp(path: str) -> object:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns
