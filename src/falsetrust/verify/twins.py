"""Spare slow tests the twins: samples that differ only in comments and layout."""

import threading
import time
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable

from falsetrust.records import Verdict

_SLOW_SECONDS = 1.0
"""A syntax tree costs a fork of its own, so it is not worth having for quick tests."""
_MOST_REMEMBERED = 20_000


class Twins:
    def __init__(self) -> None:
        self._runs: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._verdicts: OrderedDict[tuple[str, str], Verdict] = OrderedDict()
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
            self._runs[task] += 1
            self._seconds[task] += time.monotonic() - started
        if holds_for_twins and self._is_slow(task) and (shape := shape or tree()):
            with self._lock:
                self._verdicts[task, shape] = verdict
                if len(self._verdicts) > _MOST_REMEMBERED:
                    self._verdicts.popitem(last=False)
        return verdict

    def _is_slow(self, task: str) -> bool:
        with self._lock:
            return self._seconds[task] > _SLOW_SECONDS * self._runs[task]
