"""Runs inside the sandbox: hand out forks of a warm program, each isolated like a new sandbox.

The warm parent never reads a job, so a fork finds nothing of earlier ones in its memory. A fork
that runs no untrusted code itself may `stay` for the next job of the same series. This
file runs on the task's Python, which may be older than ours, with the standard library alone.
"""

from __future__ import annotations

import array
import ctypes
import fcntl
import gc
import marshal
import os
import resource
import select
import signal
import socket
import struct
import sys
from typing import Any

_MOUNTS, _CGROUP, _UTS, _IPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
_USER, _PID, _NETWORK = 0x10000000, 0x20000000, 0x40000000
_NOSUID_NODEV, _NOEXEC, _BIND_ALL, _REMOUNT_HERE = 0x6, 0x8, 0x5000, 0x1020
_DETACH, _PR_SET_DUMPABLE, _COLLAPSE = 2, 4, 25
_SIOCSIFFLAGS, _LOOPBACK_UP = 0x8914, struct.pack("16sH22x", b"lo", 0x41)
_CAPABILITY_HEADER = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
_NO_CAPABILITIES = bytes(24)

_libc = ctypes.CDLL(None, use_errno=True)
_unshare, _setns, _mount, _capset = _libc.unshare, _libc.setns, _libc.mount, _libc.capset
_job: dict[str, Any] = {}


def serve(capable: bool = False) -> None:
    """Returns only in a fork, which has its job's files, input and output.

    A `capable` one can still make namespaces, and must call `fork_apart` before it reads its job.
    """
    control = socket.socket(fileno=os.dup(0))
    _become_owner_of_namespaces()
    own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
    wake_up, woken = os.pipe()
    os.set_blocking(woken, False)
    signal.set_wakeup_fd(woken)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    # A collection in a fork would touch, and so copy, every page of the parent.
    gc.collect()
    _job["filler"] = _fill_gaps()
    gc.freeze()
    control.send(b"ready")
    staying: tuple[bytes, int, int, socket.socket] | None = None
    while True:
        order, descriptors = _next_job(control)
        how, _, series = order.partition(b" ")
        if staying:
            earlier, fork, first, line = staying
            if how == b"next" and series == earlier:
                line.sendmsg([order], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptors)])
                for descriptor in descriptors:
                    os.close(descriptor)
                staying = staying if _report(fork, first, line, control, wake_up) else None
                continue
            line.close()  # It ends by itself, so that its CPU time is counted.
            os.waitpid(fork, 0)
            os.kill(first, signal.SIGKILL)
            os.waitpid(first, 0)
        if not order:
            os._exit(0)
        _check(_unshare(_PID))
        first = _start_first_process()
        failed, failing = os.pipe()
        line, _job["line"] = socket.socketpair(type=socket.SOCK_SEQPACKET)
        fork = os.fork()
        if fork == 0:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            control.close()
            line.close()
            if not series:
                _job.pop("line").close()
            try:
                _isolate(*descriptors)
                if not capable:
                    confine()
            except BaseException:
                os.write(failing, b"!")
                raise
            for descriptor in (*descriptors, own_pids, wake_up, woken, failed, failing):
                os.close(descriptor)
            return
        _check(_setns(own_pids, _PID))
        for descriptor in (*descriptors, failing):
            os.close(descriptor)
        _job.pop("line").close()
        stays = _report(fork, first, line, control, wake_up, failed)
        staying = (series, fork, first, line) if stays else None
        os.close(failed)


def stay() -> bool:
    """In a capable fork: end this job, and take the next of its series. False if it has none.

    The child of `fork_apart` must have called `clear` before, and must call `wall` afterwards.
    """
    if "line" not in _job:
        return False
    _job["line"].send(b"done")
    order, descriptors = _next_job(_job["line"])
    if not order:
        return False
    plan, *streams = descriptors
    _lay_out(_take(plan, *streams))
    os.chdir(_job["folder"])
    for descriptor in (plan, *streams):
        os.close(descriptor)
    return True


def _fill_gaps() -> list[bytes]:
    """Or a fork's new objects would land in the gaps of many pages, and each would be copied."""
    filler: list[bytes] = []
    for size in range(48, 513, 16):  # The sizes of block that Python's allocator has.
        for _ in range(500):
            filler += [bytes(size - sys.getsizeof(b"")) for _ in range(16)]
            if id(filler[-1]) - id(filler[-16]) == 15 * size:  # They are on new pages.
                break
    return filler


def use_huge_pages() -> None:
    """Makes a process, and each fork of it, a little quicker. Linux before 6.1 ignores it."""
    with open("/proc/self/maps", "rb") as maps:
        for line in maps.readlines():
            if b" rw-p 00000000 00:00 " in line:
                start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
                _libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _COLLAPSE)


def _become_owner_of_namespaces() -> None:
    _enter_user_namespace(_PID)
    if child := os.fork():
        os.waitpid(child, 0)
        os._exit(1)


def _enter_user_namespace(others: int = 0) -> None:
    user, group = os.getuid(), os.getgid()
    _check(_unshare(_USER | others))
    _write("/proc/self/setgroups", b"deny")
    _write("/proc/self/uid_map", b"%d %d 1" % (user, user))
    _write("/proc/self/gid_map", b"%d %d 1" % (group, group))


def _next_job(control: socket.socket) -> tuple[bytes, array.array[int]]:
    """Its order is "next" or "anew", then its series if it has one. It is empty at the end."""
    while True:
        message, attached, _, _ = control.recvmsg(64, socket.CMSG_SPACE(16))
        if not message:
            return b"", array.array("i")
        if attached:  # Otherwise a "stop" for a fork that had just ended by itself.
            return message, array.array("i", attached[0][2])


def _start_first_process() -> int:
    """Process 1 of the new namespace: when it is killed, so is everything else in there.

    It is a tiny program, stopped before it loads its libraries, because a second fork of this one
    would double the cost. With SIGCHLD ignored, the kernel clears away its orphans.
    """
    handler = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    first = os.posix_spawn("/bin/sleep", ["sleep", "2147483647"], {})
    os.kill(first, signal.SIGSTOP)
    signal.signal(signal.SIGCHLD, handler)
    return first


def _report(
    fork: int,
    first: int,
    line: socket.socket,
    control: socket.socket,
    wake_up: int,
    failed: int | None = None,
) -> bool:
    """Wait for the job's end, and send its exit code, or else that the fork stays: then True."""
    watched = [control.fileno(), wake_up, line.fileno()]
    while True:
        ready = select.select(watched, [], [])[0]
        if control.fileno() in ready:
            os.kill(first, signal.SIGKILL)
            _, status = os.waitpid(fork, 0)
            break
        if line.fileno() in ready:
            if line.recv(4):
                control.send(b"stays")
                return True
            watched.pop()
            continue
        os.read(wake_up, 4096)
        ended, status = os.waitpid(fork, os.WNOHANG)
        if ended:
            os.kill(first, signal.SIGKILL)
            break
    os.waitpid(first, 0)
    line.close()
    if failed is not None and os.read(failed, 1):  # Our trouble must not look like the job's.
        os._exit(1)
    killed = os.WIFSIGNALED(status)
    control.send(b"%d" % (128 + os.WTERMSIG(status) if killed else os.WEXITSTATUS(status)))
    return False


def _take(plan: int, *streams: int) -> dict[str, bytes]:
    """Take on a job's streams and cores. Returns its files."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    cores, _job["processes"], *_job["scratch"], files = marshal.loads(
        os.read(plan, os.fstat(plan).st_size)
    )
    os.sched_setaffinity(0, cores)
    return files  # type: ignore[no-any-return]


def _isolate(plan: int, *streams: int) -> None:
    files = _take(plan, *streams)
    os.setsid()
    _check(_unshare(_MOUNTS | _NETWORK | _IPC | _UTS | _CGROUP))
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, _LOOPBACK_UP)
    _check(_mount(b"proc", b"/proc", b"proc", _NOSUID_NODEV | _NOEXEC, None))
    _job["folder"] = os.getcwd()
    _renew_scratch(*_job["scratch"])
    _write("/proc/self/oom_score_adj", b"1000")
    _lay_out(files)
    os.chdir(_job["folder"])
    # The real parent is outside the namespace, and its id, 0, would mean "my whole group".
    os.getppid = lambda: 1
    reseed()


def reseed() -> None:
    if "numpy.random" in sys.modules:  # Python reseeds its own generator after a fork.
        sys.modules["numpy.random"].seed()


def confine(own_ipc: bool = False) -> None:
    """From a user namespace further in, no mount can be undone, nor process 1 inspected."""
    if "outer" in _job:
        os.close(_job.pop("outer"))
    allow_tracing(True)  # Or its own files in /proc would be closed to it.
    _enter_user_namespace(_IPC * own_ipc)
    _write("/proc/sys/user/max_user_namespaces", b"0")
    resource.setrlimit(resource.RLIMIT_NPROC, (_job["processes"],) * 2)
    _check(_capset(_CAPABILITY_HEADER, _NO_CAPABILITIES))


def fork_apart() -> int:
    """Fork process 1 of a new PID namespace, from which the parent cannot be seen.

    The parent is confined. The child stays capable: it must call `wall`, and its own children
    must `confine` themselves.
    """
    own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
    _check(_unshare(_PID))
    if child := os.fork():
        _check(_setns(own_pids, _PID))
        confine()
    else:
        if "line" in _job:
            _job.pop("line").close()
        _job["outer"] = os.open("/proc/self/ns/mnt", os.O_RDONLY)
        allow_tracing(False)
    os.close(own_pids)
    return child


def wall(hidden: str) -> None:
    """Take a mount namespace of our own, with the same scratch folders as the parent's.

    So that the parent cannot run our code by mistake, it finds the files whose names start with
    `hidden` empty, and can execute nothing in /tmp.
    """
    _check(_unshare(_MOUNTS))
    _check(_mount(b"proc", b"/proc", b"proc", _NOSUID_NODEV | _NOEXEC, None))
    inner = os.open("/proc/self/ns/mnt", os.O_RDONLY)
    _check(_setns(_job["outer"], _MOUNTS))
    for entry in os.scandir(_job["folder"]):
        if entry.name.startswith(hidden):
            _check(_mount(b"/dev/null", os.fsencode(entry.path), None, _BIND_ALL, None))
    _check(_mount(None, b"/tmp", None, _REMOUNT_HERE | _NOSUID_NODEV | _NOEXEC, None))
    _check(_setns(inner, _MOUNTS))
    os.close(inner)
    os.chdir(_job["folder"])


def clear() -> None:
    """Undo `wall`, and put new, empty scratch folders in place of the old ones."""
    _check(_setns(_job["outer"], _MOUNTS))
    for folder in (b"/tmp", b"/dev/shm"):
        _check(_libc.umount2(folder, _DETACH))
    _renew_scratch(*_job["scratch"])


def allow_tracing(allowed: bool) -> None:
    """Whether other processes of this user may open our memory, descriptors and settings."""
    _check(_libc.prctl(_PR_SET_DUMPABLE, allowed, 0, 0, 0))


def _renew_scratch(size_mb: int, covered: list[str]) -> None:
    mounts = {path: os.open(path, os.O_PATH) for path in covered}
    for folder in (b"/tmp", b"/dev/shm"):
        _check(_mount(b"tmpfs", folder, b"tmpfs", _NOSUID_NODEV, b"size=%dm,mode=755" % size_mb))
    for path, descriptor in mounts.items():
        source = b"/proc/self/fd/%d" % descriptor
        _lay_out({path + "/" * os.path.isdir(source): b""})
        _check(_mount(source, os.fsencode(path), None, _BIND_ALL, None))
        os.close(descriptor)


def _lay_out(files: dict[str, bytes]) -> None:
    for folder in {path.rpartition("/")[0] for path in files}:
        os.makedirs(folder, exist_ok=True)
    for path, content in files.items():
        if not path.endswith("/"):
            _write(path, content)


def _write(path: str, content: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    while content:
        content = content[os.write(descriptor, content) :]
    os.close(descriptor)


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
