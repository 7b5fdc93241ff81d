"""How many calls may be in flight, and when."""

import copy
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from falsetrust.errors import FalsetrustError

_CUT = 0.7
_GROWTH_PER_SUCCESS = 0.2


class Throttle:
    """Lets fewer calls through after a rate limit, and more again as calls succeed."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._in_flight = 0
        self._paused_until = self._last_cut = 0.0
        self._changed = threading.Condition()
        self._halted = threading.Event()
        self._cause: FalsetrustError | None = None
        self.last_success: float | None = None

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            while True:
                self._raise_if_halted()
                pause = self._paused_until - time.monotonic()
                if pause <= 0 and self._in_flight < int(self._limit):
                    break
                self._changed.wait(pause if pause > 0 else None)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def succeeded(self) -> None:
        with self._changed:
            self.last_success = time.monotonic()
            self._limit = min(self._most, self._limit + _GROWTH_PER_SUCCESS)
            self._changed.notify()

    def rate_limited(self, sent_at: float, pause: float) -> None:
        """Slow down, and hold every call back for `pause` seconds."""
        with self._changed:
            now = time.monotonic()
            self._paused_until = max(self._paused_until, now + pause)
            # Calls that were in flight together count as one sign of too much.
            if sent_at > self._last_cut:
                self._limit = max(1, self._limit * _CUT)
                self._last_cut = now

    def sleep(self, seconds: float) -> None:
        self._halted.wait(seconds)
        self._raise_if_halted()

    def halt(self, cause: FalsetrustError) -> None:
        """Make waiting and later calls raise the first `cause` given."""
        with self._changed:
            self._cause = self._cause or cause
            self._halted.set()
            self._changed.notify_all()

    def _raise_if_halted(self) -> None:
        if self._cause:
            raise copy.copy(self._cause)
