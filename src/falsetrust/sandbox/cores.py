"""Share out the cores that this process is allowed."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Cores:
    def __init__(self) -> None:
        allowed = list(os.sched_getaffinity(0))
        # Shuffled, so that several processes on one machine do not all start with core 0.
        self._jobs = dict.fromkeys(random.Random().sample(allowed, len(allowed)), 0)
        self._lock = threading.Lock()

    @contextmanager
    def lease(self, count: int) -> Iterator[list[int]]:
        """The least busy cores."""
        with self._lock:
            chosen = sorted(self._jobs, key=self._jobs.__getitem__)[:count]
            self._add(chosen, 1)
        try:
            yield chosen
        finally:
            with self._lock:
                self._add(chosen, -1)

    def _add(self, cores: list[int], jobs: int) -> None:
        for core in cores:
            self._jobs[core] += jobs
