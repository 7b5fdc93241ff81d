"""Notice that files in the cache are gone, so that their loss never becomes a sample's label."""

import csv
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from falsetrust.errors import SetupError
from falsetrust.records import Task
from falsetrust.verify.once import Once

T = TypeVar("T")
R = TypeVar("R")

ATTEMPTS = 4
"""A deletion that is still going on can take what has just been built again."""


class Watch:
    """Tells whether anything under these paths has been deleted or replaced since it was made.

    That changes the date of the folder which held it, so a look costs one `stat` for each folder.
    Make the watch before checking that the files are whole, and nothing falls between the two.
    """

    def __init__(self, *paths: Path) -> None:
        self._stamps: dict[str, object] = {}
        self._changed = False
        self._looked = 0
        self._lock = threading.Lock()
        for path in map(str, paths):
            self._stamps[path] = _stamp(path)
            for folder, inner, _ in os.walk(path):
                inner[:] = [name for name in inner if name != "__pycache__"]
                for name in inner:
                    self._stamps[f"{folder}/{name}"] = _stamp(f"{folder}/{name}")

    def changed(self) -> bool:
        asked = time.monotonic_ns()
        with self._lock:
            # Threads that waited here share one look.
            if not self._changed and self._looked <= asked:
                self._looked = time.monotonic_ns()
                self._changed = any(_stamp(path) != was for path, was in self._stamps.items())
            return self._changed


class Preparations(Generic[T]):
    """What each task needs, made once, and made again if the files that it rests on change."""

    def __init__(self, prepare: Callable[[Task, list[Watch]], T]) -> None:
        """`prepare` adds to the list a watch on whatever it takes from the cache."""
        self._prepare = prepare
        self._made: Once[tuple[T, list[Watch]]] = Once()

    def use(self, task: Task, work: Callable[[T], R], otherwise: Callable[[str], R]) -> R:
        """What `work` gave while the files stayed whole, or else `otherwise` of the reason."""

        def make() -> tuple[T, list[Watch]]:
            watches: list[Watch] = []
            return self._prepare(task, watches), watches

        for _ in range(ATTEMPTS):
            prepared, watches = made = self._made.get(task.digest, make)
            try:
                result = work(prepared)
            except (SetupError, OSError) as error:
                result = otherwise(str(error))
            if not any(watch.changed() for watch in watches):
                return result
            self._made.forget(task.digest, made)
        return otherwise("Files in the cache folder kept changing while the task was running.")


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


def _stamp(path: str) -> object:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns
