"""The kernel's own cap on a sandbox's memory, where this process may make a cgroup."""

import os
import re
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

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
