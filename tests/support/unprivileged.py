"""Let a test that runs as root go on as an ordinary user."""

import ctypes
import os
import sys
from pathlib import Path

import falsetrust

USER = 54321
_CLONE_NEWNS, _BIND_ALL, _PRIVATE_ALL, _PR_SET_DUMPABLE = 0x20000, 0x5000, 0x44000, 4
_libc = ctypes.CDLL(None, use_errno=True)


def become_ordinary_user():
    """Python may lie in root's home, so this process gets a view of it that anyone can reach."""
    needed = {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, *falsetrust.__path__)}
    assert _libc.unshare(_CLONE_NEWNS) == 0
    _mount("none", "/", "", _PRIVATE_ALL)
    os.umask(0o022)
    opened = {path: os.open(path, os.O_PATH) for path in sorted(needed)}
    for path, descriptor in opened.items():
        for folder in reversed(path.parents):
            if folder.exists() and not folder.stat().st_mode & 0o001:
                _mount("tmpfs", folder, "tmpfs", 0)
        if not path.exists():
            path.mkdir(parents=True)
            _mount(f"/proc/self/fd/{descriptor}", path, "", _BIND_ALL)
    os.chdir("/")
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)
    _libc.prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)


def _mount(source, target, kind, flags):
    arguments = [os.fsencode(text) for text in (source, target, kind)]
    assert _libc.mount(*arguments, ctypes.c_ulong(flags), None) == 0
