"""A system call filter for the two things that namespaces leave shared.

The kernel's keyrings can hold the user's credentials and outlive a sample, and a vsock socket
leads out of a virtual machine whatever the network namespace.
"""

import errno
import platform
import struct

# The audit number of the architecture, then socket, add_key, request_key and keyctl.
_NUMBERS = {
    "x86_64": (0xC000003E, 41, 248, 249, 250),
    "aarch64": (0xC00000B7, 198, 217, 218, 219),
}
_IO_URING_SETUP = 425  # A ring can open sockets without the system call.
_FIRST_X32_CALL = 0x40000000
_AF_VSOCK = 40

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_REFUSE = (_RETURN, 0, 0, 0x00050000 | errno.ENOSYS)


def system_call_filter() -> bytes | None:
    """The BPF program for this machine, or None on an architecture that is not listed."""
    if platform.machine() not in _NUMBERS:
        return None
    architecture, socket, *keyrings = _NUMBERS[platform.machine()]
    # An instruction is (operation, steps to skip if true, steps to skip if false, value).
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), _REFUSE]
    program += [(_LOAD, 0, 0, _CALL), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), _REFUSE]
    for call in [*keyrings, _IO_URING_SETUP]:
        program += [(_IF_EQUAL, 0, 1, call), _REFUSE]
    program += [(_IF_EQUAL, 0, 3, socket), (_LOAD, 0, 0, _FIRST_ARGUMENT)]
    program += [(_IF_EQUAL, 0, 1, _AF_VSOCK), _REFUSE, _ALLOW]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
