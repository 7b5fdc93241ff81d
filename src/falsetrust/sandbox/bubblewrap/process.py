"""One running bubblewrap, from its start until the last process inside it is gone.

Where this process may make a cgroup, the kernel itself caps the sandbox's memory.
"""

import fcntl
import json
import marshal
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from falsetrust.sandbox.bubblewrap.confinement import USER, file_system, system_call_filter
from falsetrust.sandbox.job import ENVIRONMENT, MB, Capture, Job
from falsetrust.sandbox.watchdog import is_running, read_table

_ROOT = Path("/sys/fs/cgroup")
_OWN_LEAF = "falsetrust"
_lock = threading.Lock()

_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--uid", str(USER), "--gid", str(USER), "--hostname", "sandbox"),
]
_LAUNCH = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launch.py"))]


class MemoryGroup:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.members = folder / "cgroup.procs"
        events = folder / "memory.events"
        self._events = events if events.exists() else folder / "memory.oom_control"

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
        found = re.search(rb"oom_kill (\d+)", read_table(self._events))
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


class Cores:
    def __init__(self) -> None:
        allowed = list(os.sched_getaffinity(0))
        # Shuffled, so that several processes on one machine do not all start with core 0.
        self._jobs = dict.fromkeys(random.Random().sample(allowed, len(allowed)), 0)
        self._lock = threading.Lock()

    def lease(self, count: int, preferred: Sequence[int] = ()) -> list[int]:
        """The least busy cores, and among equals the `preferred` ones."""
        with self._lock:
            ranked = sorted(self._jobs, key=lambda it: (self._jobs[it], it not in preferred))
            for core in (chosen := ranked[:count]):
                self._jobs[core] += 1
        return chosen

    def release(self, cores: Sequence[int]) -> None:
        with self._lock:
            for core in cores:
                self._jobs[core] -= 1


class Process:
    """It dies with the thread that made it."""

    def __init__(self, bwrap: Path, job: Job, cores: Sequence[int], control: int | None) -> None:
        """A warm program gets `control` as its input, and may make namespaces of its own."""
        self._lock = threading.Lock()
        self._first_pid: int | None = None
        self._status = b""
        with ExitStack() as passed, ExitStack() as kept:
            descriptors = []

            def hand_over(descriptor: int) -> int:
                passed.callback(os.close, descriptor)
                descriptors.append(descriptor)
                return descriptor

            def descriptor_of(content: bytes) -> int:
                return hand_over(memory_file(content))

            def pipe() -> tuple[int, int]:
                ours, theirs = os.pipe()
                kept.callback(os.close, ours)
                return ours, theirs

            self.group = MemoryGroup.create()
            if self.group:
                kept.callback(self.group.remove)
                if control is None:
                    self.group.cap(job.limits.memory_mb * MB)
            self.status_pipe, status = pipe()
            command: list[str | Path] = [bwrap, *_ISOLATION]
            command += ["--json-status-fd", str(hand_over(status))]
            # OpenSSL and tempfile tell that they were forked by a new process id. Every fork is
            # number 2, so the warm program must not be.
            command.append("--disable-userns" if control is None else "--as-pid-1")
            if program := system_call_filter():
                command += ["--seccomp", str(descriptor_of(program))]
            for name, value in {**ENVIRONMENT, **job.variables}.items():
                command += ["--setenv", name, value]
            command += [*file_system(job, descriptor_of), "--", *_limited(job, control is not None)]
            plan = (
                os.getpid(),
                str(self.group.members) if self.group else None,
                list(cores),
                [str(part) for part in command],
                [place for place, part in enumerate(command) if isinstance(part, Path)],
            )
            plan_file = descriptor_of(marshal.dumps(plan))
            stdin = memory_file(job.stdin) if control is None else os.dup(control)
            (out, stdout), (err, stderr) = pipe(), pipe()
            for descriptor in (stdin, stdout, stderr):
                os.fchmod(descriptor, 0o666)  # So that /dev/stdout opens for another user.
                passed.callback(os.close, descriptor)
            self.stdout, self.stderr = Capture(out, job.limits), Capture(err, job.limits)
            self._popen = subprocess.Popen(
                [*_LAUNCH, str(plan_file)],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=descriptors,
                cwd="/",
                env=_loader_variables(),
                start_new_session=True,
            )
            self.pid = self._popen.pid
            self._kept = kept.pop_all()

    def await_start(self) -> None:
        """Learn the sandbox's first process, whose death takes all the others with it."""
        with self._lock:
            while not self._status.endswith(b"\n") and (byte := os.read(self.status_pipe, 1)):
                self._status += byte
            if self._status and self._first_pid is None:
                self._first_pid = json.loads(self._status)["child-pid"]

    def kill(self) -> None:
        """Callable from any thread."""
        if self._popen.poll() is None:
            with self._lock, suppress(ProcessLookupError):
                if self._first_pid:
                    os.kill(self._first_pid, signal.SIGKILL)

    def end(self) -> int | None:
        """Leave no process. Returns the exit code, or None if the command never started."""
        self.await_start()
        self.kill()
        self._popen.wait()
        while self._first_pid and is_running(self._first_pid):
            time.sleep(0.001)
        if self._first_pid:
            # bubblewrap orphans it, so it is ours where we are a container's first process.
            with suppress(ChildProcessError):
                os.waitpid(self._first_pid, os.WNOHANG)
            self._first_pid = 0
        ending = os.read(self.status_pipe, 4096)
        return int(json.loads(ending)["exit-code"]) if ending else None

    def release(self) -> None:
        self._kept.close()


def memory_file(content: bytes) -> int:
    descriptor = os.memfd_create("falsetrust", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    written = 0
    while written < len(content):
        written += os.pwrite(descriptor, content[written:], written)
    fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_GROW)  # No cap counts its pages.
    return descriptor


def _limited(job: Job, warm: bool) -> list[str]:
    """Set inside the namespace, where the count of processes is the sandbox's own."""
    helpers = 6 if warm else 1
    return [
        "prlimit",
        f"--nproc={job.limits.processes + helpers}",
        f"--fsize={job.limits.scratch_mb * MB}",
        "--nofile=1024",
        "--core=0",
        "--",
        *job.command,
    ]


def _loader_variables() -> dict[str, str]:
    """On a cluster, Python itself often starts only with this. It goes no further."""
    return {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
