"""Keep the interpreters warm that are worth it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from falsetrust.errors import SetupError
from falsetrust.sandbox import Forks, Outcome

Kind = TypeVar("Kind", bound=Hashable)

_IDLE_PER_WORKER = 16
_SECONDS_TO_START = 0.3
"""Roughly, for an interpreter that preloads nothing."""


@dataclass(frozen=True)
class _Interpreter(Generic[Kind]):
    kind: Kind
    preloaded: tuple[str, ...] = ()
    forks: Forks | None = None
    """None until it is started."""


class WarmPool(Generic[Kind]):
    """An interpreter serves any job of its kind that wants at least what it has preloaded.

    One that preloads more is started once jobs have spent as long on those imports as that costs.
    """

    def __init__(self, start: Callable[[Kind, Sequence[str]], Forks], workers: int) -> None:
        self._start = start
        self._most_idle = workers * _IDLE_PER_WORKER
        self._idle: list[_Interpreter[Kind]] = []
        self._import_seconds: dict[tuple[Kind, str], float] = {}
        self._spent: defaultdict[Hashable, float] = defaultdict(float)
        self._due: dict[Hashable, _Interpreter[Kind]] = {}
        self._unusable: set[Hashable] = set()
        self._proven: set[Hashable] = set()
        self._lock = threading.Lock()

    def run(
        self, kind: Kind, wanted: Sequence[str], files: Mapping[str, bytes], stdin: bytes
    ) -> Outcome | None:
        """None if no warm interpreter could do it, as where namespaces cannot be nested."""
        interpreter = self._take(kind, set(wanted))
        if (key := _key(interpreter)) in self._unusable and not interpreter.forks:
            return None
        forks = interpreter.forks
        try:
            forks = forks or self._start(kind, interpreter.preloaded)
            outcome = forks.run(files, stdin)
        except BaseException as error:
            if forks:
                forks.close()
            if not isinstance(error, SetupError):
                raise
            if key not in self._proven:
                self._unusable.add(key)
            return None
        with self._lock:
            self._proven.add(key)
            self._idle.append(replace(interpreter, forks=forks))
        self._keep_at_most(self._most_idle)
        return outcome

    def learn(self, kind: Kind, wanted: Sequence[str], late: Mapping[str, float]) -> None:
        """A job spent the seconds in `late` on modules that it wanted and did not find loaded."""
        with self._lock:
            self._import_seconds |= {(kind, name): seconds for name, seconds in late.items()}
            slow = tuple(name for name in wanted if (kind, name) in self._import_seconds)
            better = _Interpreter(kind, slow)
            key = _key(better)
            self._spent[key] += sum(late.values())
            cost = _SECONDS_TO_START + self._saving(better)
            if self._spent[key] > cost and key not in self._unusable:
                del self._spent[key]
                self._due[key] = better

    def close(self) -> None:
        self._most_idle = 0
        self._keep_at_most(0)

    def _take(self, kind: Kind, wanted: set[str]) -> _Interpreter[Kind]:
        with self._lock:
            fitting = [
                one
                for one in [*reversed(self._idle), *self._due.values(), _Interpreter(kind)]
                if one.kind == kind and wanted.issuperset(one.preloaded)
            ]
            best = max(fitting, key=self._saving)
            # A second one is needed only while the first is busy.
            best = next(one for one in fitting if _key(one) == _key(best))
            if best.forks:
                self._idle.remove(best)
            else:
                self._due.pop(_key(best), None)
            return best

    def _saving(self, interpreter: _Interpreter[Kind]) -> float:
        """One figure for each module, so that preloading more never seems to save less."""
        return sum(self._import_seconds[interpreter.kind, name] for name in interpreter.preloaded)

    def _keep_at_most(self, count: int) -> None:
        with self._lock:
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - count)]
        for interpreter in surplus:
            if interpreter.forks:
                interpreter.forks.close()


def _key(interpreter: _Interpreter[Kind]) -> Hashable:
    return interpreter.kind, frozenset(interpreter.preloaded)
