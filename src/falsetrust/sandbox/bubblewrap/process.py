"""One running bubblewrap, from its start until the last process inside it is gone."""

import errno
import fcntl
import json
import marshal
import os
import platform
import signal
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from falsetrust.sandbox.bubblewrap.layout import USER, file_system
from falsetrust.sandbox.bubblewrap.memory import PIPE_CAPACITY, MemoryGroup
from falsetrust.sandbox.job import ENVIRONMENT, Job
from falsetrust.sandbox.watchdog import MB, Capture, is_running

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""The place of each in the pairs of numbers below, and its audit number."""
_SOCKET, _SOCKETPAIR, _SETSOCKOPT, _FCNTL = (41, 198), (53, 199), (54, 208), (72, 25)
_MISSING = {
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "io_uring_setup": (425, 425),  # A ring can open sockets without the system call.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "vmsplice": (278, 75),  # One byte in a pipe could hold a whole huge page.
}
_FIRST_X32_CALL = 0x40000000
_FAMILIES = {"unix": 1, "inet": 2, "inet6": 10, "netlink": 16}
_SOL_SOCKET, _SO_SNDBUF, _F_SETPIPE_SZ = 1, 7, 1031

_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x25, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST, _SECOND, _THIRD = 0, 4, 16, 24, 32
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)

_Program = list[tuple[int, int, int, int]]
"""An instruction is (operation, steps to skip if true, steps to skip if false, value)."""


def system_call_filter() -> bytes | None:
    """The BPF program for this machine, or None on an architecture that is not listed."""
    if platform.machine() not in _ARCHITECTURES:
        return None
    place, architecture = _ARCHITECTURES[platform.machine()]
    missing = _answer(errno.ENOSYS)
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), *missing]
    program += _when(_CALL, _FIRST_X32_CALL, missing, _IF_AT_LEAST)
    known = [step for family in _FAMILIES.values() for step in _when(_FIRST, family, [_ALLOW])]
    rules = dict.fromkeys(_MISSING.values(), missing)
    rules[_SOCKET] = rules[_SOCKETPAIR] = known + _answer(errno.EAFNOSUPPORT)
    # Buffers keep their default size. The kernel answers in these ways at its own limits.
    rules[_SETSOCKOPT] = _when(_SECOND, _SOL_SOCKET, _when(_THIRD, _SO_SNDBUF, _answer(0)))
    larger = _when(_THIRD, PIPE_CAPACITY, _answer(errno.EPERM), _IF_ABOVE)
    rules[_FCNTL] = _when(_SECOND, _F_SETPIPE_SZ, larger)
    for call, rule in rules.items():
        program += _when(_CALL, call[place], rule)
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, _ALLOW])


def _when(field: int, value: int, then: _Program, test: int = _IF_EQUAL) -> _Program:
    return [(_LOAD, 0, 0, field), (test, 0, len(then), value), *then]


def _answer(error: int) -> _Program:
    return [(_RETURN, 0, 0, 0x00050000 | error)]


_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--uid", str(USER), "--gid", str(USER), "--hostname", "sandbox"),
]
_LAUNCH = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launch.py"))]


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
    with open(descriptor, "wb", closefd=False) as file:
        file.write(content)
        file.seek(0)
    fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_GROW)  # No cap counts its pages.
    return descriptor


def _limited(job: Job, warm: bool) -> list[str]:
    """Set inside the namespace, where the count of processes is the sandbox's own."""
    helpers = 4 if warm else 1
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
