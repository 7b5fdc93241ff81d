"""Hold a whole process tree to its time and memory, from outside, by what /proc shows.

Memory that /proc would not show is refused by bubblewrap's system call filter.
"""

import os
import re
import select
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from falsetrust.records import Limits
from falsetrust.sandbox.job import MB, SCRATCH, Capture

_LOOK_EVERY = 0.04
_LONGEST_PAUSE = 0.2
"""Between looks at a tree that mostly waits for a core, whose share each look would take from."""
_LONGEST_STEP = 0.5
"""More than this between two looks means that the machine itself stood still."""
_MOST_WAITING = 60
"""A tree is ended after this many times its limit on the wall clock, whatever it was charged."""
_REST_AFTER_COUNT = 20
"""A full count of a large tree's memory is slow, so the next waits this many times as long."""

_PAGE = os.sysconf("SC_PAGE_SIZE")
PIPE_CAPACITY = 16 * _PAGE
_INODE = 1024
_SHARED_MAPPING = re.compile(
    rb"(?m)^(\w+)-(\w+) ...s (\w+) \S+ (\d+) +(?:/dev/zero \(deleted\)|\[anon_shmem:.*)$"
)
_IN_USE = re.compile(rb"(?m)^((?:TCP|UDP)6?): inuse [1-9]")

Threads = Mapping[int, Sequence[int]]
"""The living threads of each process. The first thread can end before the others."""


@dataclass
class TreeUsage:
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
        self._pause = _LOOK_EVERY
        # Looks cost CPU time, and a job with half an hour and gigabytes to spare needs few.
        roomy = min(limits.seconds / 4000, limits.memory_mb / 10_000)
        self._least_pause = min(roomy, 0.8 * _LONGEST_STEP)
        self._next_count = _LOOK_EVERY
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
            if time.monotonic() - self._looked >= self._pause and (exceeded := self._look()):
                return exceeded
            for descriptor, _ in poller.poll(self._pause * 1000):
                if descriptor == ended:
                    return None
                if not by_pipe[descriptor].read():
                    poller.unregister(descriptor)

    def _look(self) -> Literal["time", "memory"] | None:
        usage, now, charged = measure(self._root), time.monotonic(), self._charged
        if self._cpu_seconds is not None:
            computed = usage.cpu_seconds - self._cpu_seconds
            # A child that nobody waited for takes its CPU time with it, so the sum can fall.
            self._charged += max(0, computed) / max(1, min(usage.runnable, self._limits.cpus))
        if not usage.runnable:
            self._charged += min(now - self._looked, _LONGEST_STEP)
        starved = self._charged - charged < (now - self._looked) / 4
        self._pause = min(self._pause * 1.5, _LONGEST_PAUSE) if starved else _LOOK_EVERY
        self._pause = max(self._pause, self._least_pause)
        self._cpu_seconds, self._looked = usage.cpu_seconds, now
        if self._earlier_faults is None:  # A warm tree has those of every fork before this one.
            self._earlier_faults = usage.page_faults
        # The cheap sum counts a page once for each fork that shares it, and none of the kernel's.
        # A job that has only waited for a core is not worth the full count yet.
        if usage.resident > self._memory or self._charged >= self._next_count:
            started = time.thread_time()
            faults = usage.page_faults - self._earlier_faults
            if self._gauge.held(usage.tree, faults) > self._memory:
                return "memory"
            rest = _REST_AFTER_COUNT * (time.thread_time() - started)
            self._next_count = self._charged + min(rest, _LONGEST_STEP)
        if max(self._charged, (now - self._started) / _MOST_WAITING) > self._limits.seconds:
            return "time"
        return None


def measure(root: int) -> TreeUsage:
    usage = TreeUsage([root])
    for pid in usage.pids:
        with suppress(OSError, IndexError):  # It has just ended.
            fields = _status_fields(f"/proc/{pid}")
            usage.cpu_seconds += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
            usage.page_faults += int(fields[7]) + int(fields[8])
            usage.resident += int(fields[21]) * _PAGE
            living = usage.tree[pid] = []
            for thread, state in _threads(pid, fields):
                usage.pids += map(int, read_table(f"/proc/{pid}/task/{thread}/children").split())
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
    return read_table(f"{folder}/stat").rpartition(b")")[2].split()


class MemoryGauge:
    """Make it as the job starts."""

    def __init__(self, scratch_size: int) -> None:
        self._scratch_size = scratch_size
        self._least_shared = _shared_on_machine()

    def held(self, tree: Threads, page_faults: int = 0) -> int:
        """Bytes that cannot be dropped and read again from disk, each counted once."""
        processes = [f"/proc/{threads[0]}" for threads in tree.values() if threads]
        private = mapped = 0
        for process in processes:
            with suppress(OSError):  # It has just ended.
                sizes = status = read_table(f"{process}/status")
                with suppress(PermissionError):
                    sizes = read_table(f"{process}/smaps_rollup")
                private += _sum(rb"(?:Pss_|Rss)Anon|SwapPss|VmSwap", sizes) + _sum(b"VmPTE", status)
                mapped += _sum(rb"(?:Pss_|Rss)Shmem", sizes)
        files, inodes = self._scratch(processes)
        shared = max(mapped, files + self._anonymous(processes, page_faults, files))
        return private + shared + inodes + _sockets(processes) + _pipes(tree)

    def _scratch(self, processes: Sequence[str]) -> tuple[int, int]:
        """The contents of the folders in memory, and what the kernel spends on their entries."""
        seen, files, inodes = set(_devices_outside()), 0, 0
        for root in (f"{process}/root" for process in processes):
            for folder in (SCRATCH, "/dev/shm"):
                with suppress(OSError):
                    device, use = os.stat(root + folder).st_dev, os.statvfs(root + folder)
                    # A sandbox that is still being set up shows other folders at these paths.
                    if device not in seen and use.f_blocks * use.f_frsize == self._scratch_size:
                        seen.add(device)
                        files += (use.f_blocks - use.f_bfree) * use.f_frsize
                        inodes += (use.f_files - use.f_ffree) * _INODE
        return files, inodes

    def _anonymous(self, processes: Sequence[str], page_faults: int, files: int) -> int:
        """A shared mapping keeps its pages while any part is mapped, and only root sees how many.

        They are no more than the tree has mapped or touched, nor than the machine has gained.
        """
        on_machine = _shared_on_machine()
        self._least_shared = min(self._least_shared, on_machine)
        sizes: dict[bytes, int] = {}
        for process in processes:
            with suppress(OSError):
                maps = read_table(f"{process}/maps")
                if b"/dev/zero" in maps or b"[anon_shmem" in maps:
                    for start, end, offset, inode in _SHARED_MAPPING.findall(maps):
                        size = int(offset, 16) + int(end, 16) - int(start, 16)
                        sizes[inode] = max(size, sizes.get(inode, 0))
        reached = max(sum(sizes.values()), page_faults * _PAGE) if sizes else 0
        return max(0, min(reached, on_machine - self._least_shared - files))


def read_table(path: str | os.PathLike[str]) -> bytes:
    """A file of the kernel's."""
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _sockets(processes: Sequence[str]) -> int:
    """By network namespace, which also holds those that are closed or on their way elsewhere."""
    seen, total = {os.readlink("/proc/self/ns/net")}, 0
    for process in processes:
        with suppress(OSError):
            if (namespace := os.readlink(f"{process}/ns/net")) not in seen:
                total += _socket_buffers(f"{process}/net")
                seen.add(namespace)
    return total


def _socket_buffers(tables: str) -> int:
    def count() -> int:
        return int(read_table(f"{tables}/sockstat").split()[2])

    if not (before := count()):
        return 0
    queued = [int(row[4]) for row in _rows(f"{tables}/netlink") if row[2] != b"0"]
    for name in _protocols_in_use(tables):
        for row in _rows(f"{tables}/{name}"):
            if not row[5].startswith(b"03"):  # The timer of a connection with no socket left.
                queued.append(sum(int(size, 16) for size in row[4].split(b":")))
    # No table shows the queue of a Unix socket, so each counts as full.
    return sum(queued) + max(0, min(before, count()) - len(queued)) * _socket_capacity()


def _protocols_in_use(tables: str) -> Iterator[str]:
    """To list even an empty table, the kernel goes through that of the whole machine."""
    for summary in ("sockstat", "sockstat6"):
        with suppress(FileNotFoundError):  # A kernel without IPv6.
            for name in _IN_USE.findall(read_table(f"{tables}/{summary}")):
                yield name.decode().lower()


def _rows(table: str) -> Iterator[list[bytes]]:
    return map(bytes.split, read_table(table).splitlines()[1:])


def _pipes(tree: Threads) -> int:
    """Each counts as full. A thread may have descriptors of its own."""
    pipes, hidden = set(), 0
    for threads in tree.values():
        unreadable = 0
        for thread in threads:
            with suppress(OSError):
                try:
                    names = os.listdir(f"/proc/{thread}/fd")
                except PermissionError:
                    slots = re.findall(rb"FDSize:\s*(\d+)", read_table(f"/proc/{thread}/status"))
                    unreadable = max([unreadable, *map(int, slots)])
                    continue
                for name in names:
                    with suppress(OSError):
                        if stat.S_ISFIFO((file := os.stat(f"/proc/{thread}/fd/{name}")).st_mode):
                            pipes.add((file.st_dev, file.st_ino))
        hidden += unreadable
    return (len(pipes) + hidden) * PIPE_CAPACITY


def _sum(names: bytes, text: bytes) -> int:
    return 1024 * sum(map(int, re.findall(rb"(?m)^(?:%b):\s*(\d+) kB" % names, text)))


def _shared_on_machine() -> int:
    return 1024 * int(read_table("/proc/meminfo").partition(b"\nShmem:")[2].split(None, 1)[0])


@cache
def _socket_capacity() -> int:
    """The last message may pass the size of the buffer. Old kernels hide it from a container."""
    with suppress(OSError):
        return 2 * int(read_table("/proc/sys/net/core/wmem_default"))
    return 2 * 212_992


@cache
def _devices_outside() -> frozenset[int]:
    return frozenset(os.stat(path).st_dev for path in (SCRATCH, "/dev/shm") if os.path.exists(path))
