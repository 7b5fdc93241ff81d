"""Keep the interpreters warm that are worth it."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from falsetrust.errors import SetupError
from falsetrust.sandbox import Forks, Outcome

Kind = TypeVar("Kind", bound=Hashable)

_IDLE_PER_WORKER = 4
_MISSES_BEFORE_PRELOADING = 3
"""Starting an interpreter costs about as much as importing a large package this many times."""


@dataclass(frozen=True)
class _Interpreter:
    kind: Hashable
    preloaded: frozenset[str]
    forks: Forks


class WarmPool(Generic[Kind]):
    """An interpreter serves any job of its kind that wants at least what it has preloaded."""

    def __init__(self, start: Callable[[Kind, Sequence[str]], Forks], workers: int) -> None:
        self._start = start
        self._most_idle = workers * _IDLE_PER_WORKER
        self._idle: list[_Interpreter] = []
        self._misses: Counter[Hashable] = Counter()
        self._unusable: set[Hashable] = set()
        self._proven: set[Hashable] = set()
        self._lock = threading.Lock()

    def run(
        self, kind: Kind, wanted: frozenset[str], files: Mapping[str, bytes], stdin: bytes
    ) -> Outcome | None:
        """None if no warm interpreter could do it, as where namespaces cannot be nested."""
        interpreter = self._take(kind, wanted)
        if interpreter is None:
            return None
        try:
            outcome = interpreter.forks.run(files, stdin)
        except SetupError:
            interpreter.forks.close()
            if kind not in self._proven:
                self._unusable.add((kind, interpreter.preloaded))
            return None
        except BaseException:
            interpreter.forks.close()
            raise
        with self._lock:
            self._proven.add(kind)
            self._idle.append(interpreter)
            surplus = self._idle.pop(0) if len(self._idle) > self._most_idle else None
        if surplus:
            surplus.forks.close()
        return outcome

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._most_idle = self._idle, [], 0
        for interpreter in idle:
            interpreter.forks.close()

    def _take(self, kind: Kind, wanted: frozenset[str]) -> _Interpreter | None:
        with self._lock:
            fitting = [one for one in self._idle if one.kind == kind and one.preloaded <= wanted]
            best = max(reversed(fitting), key=lambda one: len(one.preloaded), default=None)
            preload = frozenset[str]()
            if not (best and best.preloaded == wanted) and (kind, wanted) not in self._unusable:
                self._misses[kind, wanted] += 1
                if self._misses[kind, wanted] > _MISSES_BEFORE_PRELOADING:
                    del self._misses[kind, wanted]
                    best, preload = None, wanted
            if best:
                self._idle.remove(best)
                return best
        if (kind, preload) in self._unusable:
            return None
        try:
            return _Interpreter(kind, preload, self._start(kind, sorted(preload)))
        except SetupError:
            self._unusable.add((kind, preload))
            return None
