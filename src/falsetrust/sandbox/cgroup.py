"""A hard cap on a process tree's memory, where this process may make a cgroup below its own.

That takes the version 1 memory controller. Version 2 allows no limits below a group that has
processes of its own, so there the watchdog works alone.
"""

import os
import re
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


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
        """Callable once: the cap with swap can never be below the cap without."""
        for name in ("memory.limit_in_bytes", "memory.memsw.limit_in_bytes"):
            if (self._folder / name).exists():
                (self._folder / name).write_text(str(size))

    def kills(self) -> int:
        found = re.search(r"oom_kill (\d+)", (self._folder / "memory.oom_control").read_text())
        return int(found[1]) if found else 0

    def remove(self) -> None:
        with suppress(OSError):
            self._folder.rmdir()


@cache
def own_group() -> Path | None:
    """This process's memory cgroup, if we may add to it."""
    found = re.search(r"^\d+:memory:/(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if not found or not os.access(folder := Path("/sys/fs/cgroup/memory", found[1]), os.W_OK):
        return None
    _remove_abandoned(folder)
    return folder


def _remove_abandoned(parent: Path) -> None:
    """A process that was killed leaves its empty groups behind."""
    for folder in parent.glob(f"{_prefix()}*"):
        if not Path("/proc", folder.name.split("-")[2]).exists():
            MemoryGroup(folder).remove()


def _prefix() -> str:
    """A process id means something only together with its namespace."""
    return f"falsetrust-{os.stat('/proc/self/ns/pid').st_ino}-"
