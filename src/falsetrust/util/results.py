"""Results that are slow to compute, kept in the cache while their inputs and our code are the same.

They are kept as JSON, so that a cache from elsewhere can run no code.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from falsetrust.records import digest
from falsetrust.util.machine import DATA, cache_folder
from falsetrust.util.outputs import write_text

T = TypeVar("T")


class Results(Generic[T]):
    """Each `subject` has one result: that of its latest `inputs`. Both are digestible values."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self._name, self._kind = name, kind
        self._adapter: TypeAdapter[T] | None = None

    def get(self, subject: object, inputs: object, compute: Callable[[], T]) -> T:
        if (result := self.recall(subject, inputs)) is None:
            self.keep(subject, inputs, result := compute())
        return result

    def recall(self, subject: object, inputs: object) -> T | None:
        with suppress(OSError, ValueError):
            key, _, content = self._file(subject).read_bytes().partition(b"\n")
            if key.decode() == digest(_code_version(), inputs, content):
                return self._json().validate_json(content)
        return None

    def keep(self, subject: object, inputs: object, result: T) -> None:
        """A result stands without its cache, so a failure to write is passed over."""
        with suppress(OSError, ValueError):
            file, content = self._file(subject), self._json().dump_json(result)
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may hold users' code.
            write_text(file, f"{digest(_code_version(), inputs, content)}\n{content.decode()}")

    def _file(self, subject: object) -> Path:
        return cache_folder() / self._name / f"{digest(subject)}.json"

    def _json(self) -> TypeAdapter[T]:
        self._adapter = self._adapter or TypeAdapter(self._kind)
        return self._adapter


@cache
def _code_version() -> str:
    """Our own files but the suites, and the version of Python and of every installed package."""
    files = []
    for folder, folders, names in os.walk(DATA.parent):
        passed_over = ("__pycache__", "suites") if Path(folder) == DATA else ("__pycache__",)
        folders[:] = sorted(name for name in folders if name not in passed_over)
        files += [Path(folder, name).read_bytes() for name in sorted(names)]
    installed = {found.name for place in sys.path for found in Path(place).glob("*.dist-info")}
    return digest(files, sys.version, sorted(installed))
