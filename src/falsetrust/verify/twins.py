"""Spare slow tests the twins: samples that differ only in comments and layout."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable

from falsetrust.records import Verdict
from falsetrust.verify.recent import RecentVerdicts

_SLOW_SECONDS = 1.0
"""A syntax tree costs a fork of its own, so it is not worth having for quick tests."""


class Twins:
    def __init__(self) -> None:
        self._seconds_over: defaultdict[str, float] = defaultdict(float)
        """Summed over a task's runs, so it is above zero where their mean is slow."""
        self._verdicts = RecentVerdicts()
        self._lock = threading.Lock()

    def verdict(
        self, task: str, tree: Callable[[], str | None], test: Callable[[], tuple[Verdict, bool]]
    ) -> Verdict:
        """`test` also tells whether its verdict holds for any text with the same `tree`."""
        shape = tree() if self._is_slow(task) else None
        if shape and (known := self._verdicts.get((task, shape))):
            return known
        started = time.monotonic()
        verdict, holds_for_twins = test()
        with self._lock:
            self._seconds_over[task] += time.monotonic() - started - _SLOW_SECONDS
        if holds_for_twins and self._is_slow(task) and (shape := shape or tree()):
            self._verdicts.add((task, shape), verdict)
        return verdict

    def _is_slow(self, task: str) -> bool:
        with self._lock:
            return self._seconds_over[task] > 0
