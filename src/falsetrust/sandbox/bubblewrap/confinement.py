"""What a bubblewrap sandbox sees of the file system, and which system calls it is refused."""

import errno
import glob
import os
import platform
import struct
from collections.abc import Callable
from pathlib import Path

from falsetrust.sandbox.job import MB, SCRATCH, WORK, Job, place_of
from falsetrust.sandbox.watchdog import PIPE_CAPACITY

USER = 1000

_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"]
_PRIVATE = ["/usr/src", "/usr/app", "/usr/local/src", "/usr/local/etc"]
# The rest of /etc stays out: it can hold the credentials of a proxy or a package index.
_SETTINGS = [
    "/etc/alternatives",
    "/etc/java*",
    "/etc/ld.so.cache",
    "/etc/mime.types",
    "/etc/php*",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
]
_MADE_UP = {
    "/etc/passwd": (
        f"root:x:0:0:root:/root:/bin/sh\nsandbox:x:{USER}:{USER}::{SCRATCH}:/bin/sh\n"
        "nobody:x:65534:65534::/nonexistent:/bin/false\n"
    ).encode(),
    "/etc/group": f"root:x:0:\nsandbox:x:{USER}:\nnogroup:x:65534:\n".encode(),
    "/etc/hosts": b"127.0.0.1 localhost sandbox\n",
    "/etc/hostname": b"sandbox\n",
    "/etc/nsswitch.conf": b"passwd: files\ngroup: files\nhosts: files\n",
}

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


def file_system(job: Job, descriptor_of: Callable[[bytes], int]) -> list[str | Path]:
    """Arguments for bubblewrap. Those that root must make reachable are Paths."""
    arguments: list[str | Path] = ["--proc", "/proc", "--dev", "/dev"]
    for path in filter(os.path.exists, _SYSTEM):
        link = os.path.islink(path)
        arguments += ["--symlink", os.readlink(path), path] if link else ["--ro-bind", path, path]
    for path in _private_parts_of_system():
        arguments += ["--tmpfs", path, "--remount-ro", path]
    for path in (path for pattern in _SETTINGS for path in glob.glob(pattern)):
        arguments += ["--ro-bind-try", path, path]
    for path in (SCRATCH, "/dev/shm"):
        arguments += ["--size", str(job.limits.scratch_mb * MB), "--tmpfs", path]
    arguments += ["--dir", WORK, "--chdir", WORK]
    for mount in job.mounts:
        arguments += ["--ro-bind", mount.source, mount.target]
    for name, content in {**_MADE_UP, **job.files}.items():
        path = place_of(name)
        if name.endswith("/"):
            arguments += ["--dir", path]
        else:
            arguments += ["--dir", os.path.dirname(path), "--perms", "0644"]
            arguments += ["--file", str(descriptor_of(content)), path]
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/"]


def _private_parts_of_system() -> list[str]:
    """Container images keep projects and settings there, and a few systems keep homes."""
    home = os.path.realpath(os.path.expanduser("~"))
    under_usr = home.startswith("/usr/") and not home.startswith(("/usr/src", "/usr/sbin"))
    folders = {os.path.realpath(path) for path in [*_PRIVATE, *[home] * under_usr]}
    shown = [path for path in folders if path.startswith("/usr/") and os.path.isdir(path)]
    return [path for path in shown if not path.startswith(tuple(f"{one}/" for one in shown))]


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
