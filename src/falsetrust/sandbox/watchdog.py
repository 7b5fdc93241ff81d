"""Hold a whole process tree to its time and memory, from outside, while reading its output."""

import os
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from falsetrust.records import Limits
from falsetrust.sandbox.bubblewrap.memory import PAGE, MemoryGauge, read

MB = 1024 * 1024
_LOOK_EVERY = 0.04
_LONGEST_STEP = 0.5
"""More than this between two looks means that the machine itself stood still."""
_MOST_WAITING = 60
"""A tree is ended after this many times its limit on the wall clock, whatever it was charged."""
_REST_AFTER_COUNT = 20
"""A full count of a large tree's memory is slow, so the next waits this many times as long."""


class Capture:
    """The start and the end of what comes through a pipe."""

    def __init__(self, pipe: int, limits: Limits) -> None:
        os.set_blocking(pipe, False)
        self.pipe = pipe
        self._half = limits.output_kb * 512
        self._kept = bytearray()

    def read(self) -> bool:
        """Take what is waiting. False if that was nothing."""
        try:
            chunk = os.read(self.pipe, 65536)
        except BlockingIOError:
            return False
        self._kept += chunk
        if len(self._kept) > 4 * self._half:
            del self._kept[self._half : -self._half]
        return bool(chunk)

    def finish(self) -> bytes:
        while self.read():
            pass
        return self.kept()

    def kept(self) -> bytes:
        del self._kept[self._half : -self._half]
        return bytes(self._kept)


@dataclass
class Usage:
    pids: list[int]
    tree: dict[int, list[int]] = field(default_factory=dict)
    page_faults: int = 0
    cpu_seconds: float = 0
    runnable: int = 0
    resident: int = 0


class Watchdog:
    """Charges a tree for the time that it computes or sleeps, but not for waiting for a core.

    So a loaded machine reaches the time limit at the same point in the work as an idle one.
    """

    def __init__(self, root: int, limits: Limits, spare_memory: int = 0) -> None:
        self._root = root
        self._limits = limits
        self._memory = limits.memory_mb * MB + spare_memory
        self._started = self._looked = time.monotonic()
        self._cpu_seconds: float | None = None
        self._charged = 0.0
        self._gauge = MemoryGauge(limits.scratch_mb * MB)
        self._next_count = 0.0
        self._earlier_faults: int | None = None

    @property
    def contended(self) -> bool:
        return self._looked - self._started > 1.1 * self._charged + _LONGEST_STEP

    def wait(self, ended: int, captures: Sequence[Capture]) -> Literal["time", "memory"] | None:
        """Read output until the descriptor `ended` is readable, or a limit is passed."""
        by_pipe = {capture.pipe: capture for capture in captures}
        poller = select.poll()
        poller.register(ended, select.POLLIN)
        # Most jobs end before the first look. Their output waits, or each line would wake us.
        if poller.poll(_LOOK_EVERY * 1000):
            return None
        for descriptor in by_pipe:
            poller.register(descriptor, select.POLLIN)
        while True:
            if time.monotonic() - self._looked >= _LOOK_EVERY and (exceeded := self._look()):
                return exceeded
            for descriptor, _ in poller.poll(_LOOK_EVERY * 1000):
                if descriptor == ended:
                    return None
                if not by_pipe[descriptor].read():
                    poller.unregister(descriptor)

    def _look(self) -> Literal["time", "memory"] | None:
        usage, now = measure(self._root), time.monotonic()
        if self._cpu_seconds is not None:
            computed = usage.cpu_seconds - self._cpu_seconds
            # A child that nobody waited for takes its CPU time with it, so the sum can fall.
            self._charged += max(0, computed) / max(1, min(usage.runnable, self._limits.cpus))
        if not usage.runnable:
            self._charged += min(now - self._looked, _LONGEST_STEP)
        self._cpu_seconds, self._looked = usage.cpu_seconds, now
        if self._earlier_faults is None:  # A warm tree has those of every fork before this one.
            self._earlier_faults = usage.page_faults
        # The cheap sum counts a page once for each fork that shares it, and none of the kernel's.
        if usage.resident > self._memory or now >= self._next_count:
            started = time.thread_time()
            if (
                self._gauge.held(usage.tree, usage.page_faults - self._earlier_faults)
                > self._memory
            ):
                return "memory"
            rest = _REST_AFTER_COUNT * (time.thread_time() - started)
            self._next_count = now + min(rest, _LONGEST_STEP)
        if max(self._charged, (now - self._started) / _MOST_WAITING) > self._limits.seconds:
            return "time"
        return None


def measure(root: int) -> Usage:
    usage = Usage([root])
    for pid in usage.pids:
        with suppress(OSError, IndexError):  # It has just ended.
            fields = _status_fields(f"/proc/{pid}")
            usage.cpu_seconds += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
            usage.page_faults += int(fields[7]) + int(fields[8])
            usage.resident += int(fields[21]) * PAGE
            living = usage.tree[pid] = []
            for thread, state in _threads(pid, fields):
                usage.pids += map(int, read(f"/proc/{pid}/task/{thread}/children").split())
                usage.runnable += state in (b"R", b"D")
                if state != b"Z":
                    living.append(int(thread))
    return usage


def is_running(pid: int) -> bool:
    try:
        return _status_fields(f"/proc/{pid}")[0] != b"Z"
    except (OSError, IndexError):
        return False


def _threads(pid: int, fields: list[bytes]) -> Iterator[tuple[int | str, bytes]]:
    """The id and the state of each."""
    if int(fields[17]) == 1:
        yield pid, fields[0]
    else:
        for thread in os.listdir(f"/proc/{pid}/task"):
            yield thread, _status_fields(f"/proc/{pid}/task/{thread}")[0]


def _status_fields(folder: str) -> list[bytes]:
    return read(f"{folder}/stat").rpartition(b")")[2].split()
