"""A script that takes on a sandbox's outer limits, gives up root, and becomes bubblewrap.

A user namespace alone would leave root the owner of root's files, and exempt from the cap on
processes. So root first makes the job's mounts reachable, which may lie in its own home folder,
and then becomes `nobody` for good.
"""

import ctypes
import marshal
import os
import sys

_NOBODY = 65534
_STAGE = "/dev/shm"
_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_SLAVE = 0x1000, 0x4000, 0x80000
_PR_SET_PDEATHSIG, _SIGKILL = 1, 9

_libc = ctypes.CDLL(None, use_errno=True)


def main() -> None:
    with open(int(sys.argv[1]), "rb") as file:
        parent, cgroup, cores, command, sources = marshal.load(file)
    os.umask(0o022)
    os.sched_setaffinity(0, cores)
    if cgroup:
        with open(cgroup, "w") as members:
            members.write("0")
    if _is_root():
        # Without the right to mount, the paths may still be open to everyone.
        if _libc.unshare(_CLONE_NEWNS) == 0:
            _stage(command, sources)
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
    _libc.prctl(_PR_SET_PDEATHSIG, _SIGKILL, 0, 0, 0)
    if os.getppid() == parent:
        os.execve(command[0], command, {})


def _is_root() -> bool:
    """Root of a namespace that holds no other user is an ordinary user outside it."""
    with open("/proc/self/uid_map") as lines:
        ranges = [[int(number) for number in line.split()] for line in lines]
    return os.getuid() == 0 and any(first <= _NOBODY < first + size for first, _, size in ranges)


def _stage(command: list[str], sources: list[int]) -> None:
    """Show the paths at these places of the command in a private, world-readable folder."""
    _mount("none", "/", "", _MS_REC | _MS_SLAVE)
    opened = {place: f"/proc/self/fd/{os.open(command[place], os.O_PATH)}" for place in sources}
    _mount("tmpfs", _STAGE, "tmpfs", 0)
    for place, source in opened.items():
        command[place] = f"{_STAGE}/{place}"
        if os.path.isdir(source):
            os.mkdir(command[place])
        else:
            os.mknod(command[place])
        _mount(source, command[place], "", _MS_BIND | _MS_REC)


def _mount(source: str, target: str, kind: str, flags: int) -> None:
    if _libc.mount(source.encode(), target.encode(), kind.encode(), ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), target)


if __name__ == "__main__":
    main()
