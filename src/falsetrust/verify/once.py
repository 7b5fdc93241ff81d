"""Work that many threads need and only one should do."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Once(Generic[T]):
    """Remembers a value for each key. An exception is not remembered."""

    def __init__(self) -> None:
        self._values: dict[Hashable, T] = {}
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._guard:
            lock = self._locks[key]
        with lock:
            if key not in self._values:
                self._values[key] = make()
            return self._values[key]

    def forget(self, key: Hashable, value: T) -> None:
        """Unless another thread has already put a new value in its place."""
        with self._guard:
            lock = self._locks[key]
        with lock:
            if self._values.get(key) is value:
                del self._values[key]
