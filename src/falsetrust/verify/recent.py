"""A bounded memory of verdicts."""

import threading
from collections import OrderedDict
from collections.abc import Hashable

from falsetrust.records import Verdict

_MOST_REMEMBERED = 20_000


class RecentVerdicts:
    """Thread-safe. It forgets the one that was used longest ago."""

    def __init__(self) -> None:
        self._verdicts: OrderedDict[Hashable, Verdict] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Verdict | None:
        with self._lock:
            if key in self._verdicts:
                self._verdicts.move_to_end(key)
            return self._verdicts.get(key)

    def add(self, key: Hashable, verdict: Verdict) -> None:
        with self._lock:
            self._verdicts[key] = verdict
            if len(self._verdicts) > _MOST_REMEMBERED:
                self._verdicts.popitem(last=False)
