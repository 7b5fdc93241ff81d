"""A process tree's memory: measuring it, and capping it where this process may make a cgroup.

What cannot be seen from outside is refused by `seccomp`.
"""

import os
import re
import stat
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from falsetrust.sandbox.job import SCRATCH

PAGE = os.sysconf("SC_PAGE_SIZE")
PIPE_CAPACITY = 16 * PAGE
_INODE = 1024
_SHARED_MAPPING = re.compile(
    rb"(?m)^(\w+)-(\w+) ...s (\w+) \S+ (\d+) +(?:/dev/zero \(deleted\)|\[anon_shmem:.*)$"
)

Tree = Mapping[int, Sequence[int]]
"""The living threads of each process. The first thread can end before the others."""


class MemoryGauge:
    """Make it as the job starts."""

    def __init__(self, scratch_size: int) -> None:
        self._scratch_size = scratch_size
        self._least_shared = _shared_on_machine()

    def held(self, tree: Tree, page_faults: int = 0) -> int:
        """Bytes that cannot be dropped and read again from disk, each counted once."""
        processes = [f"/proc/{threads[0]}" for threads in tree.values() if threads]
        private = mapped = 0
        for process in processes:
            with suppress(OSError):  # It has just ended.
                sizes = status = read(f"{process}/status")
                with suppress(PermissionError):
                    sizes = read(f"{process}/smaps_rollup")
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
                maps = read(f"{process}/maps")
                if b"/dev/zero" in maps or b"[anon_shmem" in maps:
                    for start, end, offset, inode in _SHARED_MAPPING.findall(maps):
                        size = int(offset, 16) + int(end, 16) - int(start, 16)
                        sizes[inode] = max(size, sizes.get(inode, 0))
        reached = max(sum(sizes.values()), page_faults * PAGE) if sizes else 0
        return max(0, min(reached, on_machine - self._least_shared - files))


def read(path: str) -> bytes:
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
        return int(read(f"{tables}/sockstat").split()[2])

    if not (before := count()):
        return 0
    queued = [int(row[4]) for row in _rows(f"{tables}/netlink") if row[2] != b"0"]
    for name in ("tcp", "tcp6", "udp", "udp6"):
        for row in _rows(f"{tables}/{name}"):
            if not row[5].startswith(b"03"):  # The timer of a connection with no socket left.
                queued.append(sum(int(size, 16) for size in row[4].split(b":")))
    # No table shows the queue of a Unix socket, so each counts as full.
    return sum(queued) + max(0, min(before, count()) - len(queued)) * _socket_capacity()


def _rows(table: str) -> Iterator[list[bytes]]:
    with suppress(FileNotFoundError):  # A kernel without IPv6.
        yield from map(bytes.split, read(table).splitlines()[1:])


def _pipes(tree: Tree) -> int:
    """Each counts as full. A thread may have descriptors of its own."""
    pipes, hidden = set(), 0
    for threads in tree.values():
        unreadable = 0
        for thread in threads:
            with suppress(OSError):
                try:
                    names = os.listdir(f"/proc/{thread}/fd")
                except PermissionError:
                    slots = re.findall(rb"FDSize:\s*(\d+)", read(f"/proc/{thread}/status"))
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
    return _sum(b"Shmem", read("/proc/meminfo"))


@cache
def _socket_capacity() -> int:
    """The last message may pass the size of the buffer. Old kernels hide it from a container."""
    with suppress(OSError):
        return 2 * int(read("/proc/sys/net/core/wmem_default"))
    return 2 * 212_992


@cache
def _devices_outside() -> frozenset[int]:
    return frozenset(os.stat(path).st_dev for path in (SCRATCH, "/dev/shm") if os.path.exists(path))


_ROOT = Path("/sys/fs/cgroup")
_OWN_LEAF = "falsetrust"
_lock = threading.Lock()


class MemoryGroup:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.members = folder / "cgroup.procs"

    @classmethod
    def create(cls) -> "MemoryGroup | None":
        if (parent := own_group()) is None:
            return None
        return cls(Path(tempfile.mkdtemp(prefix=f"{_prefix()}{os.getpid()}-", dir=parent)))

    def cap(self, size: int) -> None:
        """Callable once: in version 1, the cap with swap can never be below the cap without."""
        caps = {"limit_in_bytes": size, "memsw.limit_in_bytes": size, "max": size, "swap.max": 0}
        for name, value in caps.items():
            if (file := self._folder / f"memory.{name}").exists():
                file.write_text(str(value))

    def kills(self) -> int:
        events = self._folder / "memory.events"
        text = (events if events.exists() else self._folder / "memory.oom_control").read_text()
        found = re.search(r"oom_kill (\d+)", text)
        return int(found[1]) if found else 0

    def remove(self) -> None:
        with suppress(OSError):
            self._folder.rmdir()


def own_group() -> Path | None:
    """The memory cgroup that this process was started in, if we may add to it."""
    with _lock:
        return _claimed()


@cache
def _claimed() -> Path | None:
    with suppress(OSError):
        groups = Path("/proc/self/cgroup").read_text()
        folder = None
        if found := re.search(r"(?m)^\d+:memory:/(.*)$", groups):
            folder = _ROOT / "memory" / found[1]
        elif found := re.search(r"(?m)^0::/(.*)$", groups):
            folder = _delegated(_ROOT / found[1])
        if folder and os.access(folder, os.W_OK):
            _remove_abandoned(folder)
            return folder
    return None


def _delegated(folder: Path) -> Path | None:
    """Version 2 allows no limits below a group that has processes, so we move into a leaf.

    Only out of a group that we have to ourselves, and that its manager has handed over.
    """
    if (folder / "cgroup.procs").read_text().split() != [str(os.getpid())]:
        return None
    if "memory" not in (folder / "cgroup.controllers").read_text().split():
        return None
    # Root can write in any group, so it goes by systemd's mark.
    if os.getuid() == 0 and {"user.delegate", "trusted.delegate"}.isdisjoint(os.listxattr(folder)):
        return None
    (folder / _OWN_LEAF).mkdir(exist_ok=True)
    (folder / _OWN_LEAF / "cgroup.procs").write_text("0")
    (folder / "cgroup.subtree_control").write_text("+memory")
    return folder


def _remove_abandoned(parent: Path) -> None:
    """A process that was killed leaves its empty groups behind."""
    for folder in parent.glob(f"{_prefix()}*"):
        if not Path("/proc", folder.name.split("-")[2]).exists():
            MemoryGroup(folder).remove()


def _prefix() -> str:
    """A process id means something only together with its namespace."""
    return f"falsetrust-{os.stat('/proc/self/ns/pid').st_ino}-"
