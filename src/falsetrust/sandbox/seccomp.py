"""A system call filter for what namespaces leave shared, and for memory that cannot be counted.

The kernel's keyrings can hold the user's credentials and outlive a sample, and a vsock socket
leads out of a virtual machine whatever the network namespace. Memory files and System V objects
belong to no process, and programs that find them missing use /dev/shm, which has a cap.
"""

import errno
import platform
import struct

from falsetrust.sandbox.memory import PIPE_CAPACITY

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
