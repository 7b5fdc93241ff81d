"""Runs inside the sandbox: hand out forks of a warm program, each isolated like a new sandbox.

The warm parent never reads a job, so a fork finds nothing of earlier ones in its memory. This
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

_MOUNTS, _CGROUP, _UTS, _IPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
_USER, _PID, _NETWORK = 0x10000000, 0x20000000, 0x40000000
_NOSUID_NODEV, _NOEXEC, _BIND_ALL, _REMOUNT_HERE = 0x6, 0x8, 0x5000, 0x1020
_PR_SET_DUMPABLE = 4
_SIOCSIFFLAGS, _LOOPBACK_UP = 0x8914, struct.pack("16sH22x", b"lo", 0x41)
_CAPABILITY_HEADER = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
_NO_CAPABILITIES = bytes(24)

_libc = ctypes.CDLL(None, use_errno=True)
_unshare, _setns, _mount, _capset = _libc.unshare, _libc.setns, _libc.mount, _libc.capset
_job: dict[str, int] = {}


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
    gc.freeze()
    control.send(b"ready")
    while True:
        descriptors = _next_job(control)
        _check(_unshare(_PID))
        first = _start_first_process()
        failed, failing = os.pipe()
        fork = os.fork()
        if fork == 0:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            control.close()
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
        exit_code = _await(fork, first, control, wake_up)
        if os.read(failed, 1):  # Our trouble must not look like the job's.
            os._exit(1)
        os.close(failed)
        control.send(b"%d" % exit_code)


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


def _next_job(control: socket.socket) -> list[int]:
    while True:
        message, attached, _, _ = control.recvmsg(16, socket.CMSG_SPACE(16))
        if not message:
            os._exit(0)
        if attached:  # Otherwise a "stop" for a fork that had just ended by itself.
            return list(array.array("i", attached[0][2]))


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


def _await(fork: int, first: int, control: socket.socket, wake_up: int) -> int:
    while True:
        if control.fileno() in select.select([control.fileno(), wake_up], [], [])[0]:
            os.kill(first, signal.SIGKILL)
            _, status = os.waitpid(fork, 0)
            break
        os.read(wake_up, 4096)
        ended, status = os.waitpid(fork, os.WNOHANG)
        if ended:
            os.kill(first, signal.SIGKILL)
            break
    os.waitpid(first, 0)
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _isolate(plan: int, *streams: int) -> None:
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    cores, processes, scratch_mb, covered, files = marshal.loads(
        os.read(plan, os.fstat(plan).st_size)
    )
    os.setsid()
    os.sched_setaffinity(0, cores)
    _check(_unshare(_MOUNTS | _NETWORK | _IPC | _UTS | _CGROUP))
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, _LOOPBACK_UP)
    _check(_mount(b"proc", b"/proc", b"proc", _NOSUID_NODEV | _NOEXEC, None))
    working_folder = os.getcwd()
    _renew_scratch(scratch_mb, covered)
    _write("/proc/self/oom_score_adj", b"1000")
    _job["processes"] = processes
    _lay_out(files)
    os.chdir(working_folder)
    # The real parent is outside the namespace, and its id, 0, would mean "my whole group".
    os.getppid = lambda: 1
    reseed()


def reseed() -> None:
    if "numpy.random" in sys.modules:  # Python reseeds its own generator after a fork.
        sys.modules["numpy.random"].seed()


def confine() -> None:
    """From a user namespace further in, no mount can be undone, nor process 1 inspected."""
    _enter_user_namespace()
    _write("/proc/sys/user/max_user_namespaces", b"0")
    resource.setrlimit(resource.RLIMIT_NPROC, (_job["processes"],) * 2)
    _check(_capset(_CAPABILITY_HEADER, _NO_CAPABILITIES))


def fork_apart(hidden: list[str]) -> int:
    """Fork process 1 of new PID and mount namespaces, from which the parent cannot be seen.

    The child stays capable, and its own children must `confine` themselves. The parent is confined.
    So that it cannot run the child's code by mistake, it finds the `hidden` files empty, and can
    execute nothing in the scratch folder.
    """
    own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
    copied, copying = os.pipe()
    _check(_unshare(_PID))
    if child := os.fork():
        _check(_setns(own_pids, _PID))
    else:
        _check(_unshare(_MOUNTS))
        _check(_mount(b"proc", b"/proc", b"proc", _NOSUID_NODEV | _NOEXEC, None))
    os.close(own_pids)
    os.close(copying)
    if child:
        os.read(copied, 1)
        for path in hidden:
            _check(_mount(b"/dev/null", os.fsencode(path), None, _BIND_ALL, None))
        _check(_mount(None, b"/tmp", None, _REMOUNT_HERE | _NOSUID_NODEV | _NOEXEC, None))
        confine()
    os.close(copied)
    return child


def refuse_tracing() -> None:
    """Keep other processes of this user out of our memory and descriptors."""
    _check(_libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0))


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
