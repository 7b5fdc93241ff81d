"""What another account on the machine could read, at any moment during a call."""

import os
import sys
from contextlib import ExitStack, suppress


def open_to_others(folder):
    """The paths and inodes of the files that other accounts may open now."""
    for entry in os.scandir(folder):
        with suppress(OSError):
            mode = entry.stat(follow_symlinks=False).st_mode
            if entry.is_dir(follow_symlinks=False) and mode & 0o011:
                yield from open_to_others(entry.path)
            elif entry.is_file(follow_symlinks=False) and mode & 0o044:
                yield entry.path, entry.inode()


def exposed_during(call, folder, secret):
    """Look through `folder` before each system call that `call` makes, and at its end.

    A new file is kept open, as a later chmod does not shut out someone who has opened it.
    """
    older, held, seen = set(open_to_others(folder)), {}, []

    def look():
        for path, inode in open_to_others(folder):
            with suppress(OSError):
                if (path, inode) in older:
                    with open(path, "rb") as file:
                        seen.append(file.read())
                elif inode not in held:
                    held[inode] = os.open(path, os.O_RDONLY)
                    cleanup.callback(os.close, held[inode])
        seen.extend(os.pread(descriptor, 4096, 0) for descriptor in held.values())

    def before_a_system_call(frame, event, function):
        if event == "c_call" and function.__module__ in ("posix", "io", "_io"):
            look()

    with ExitStack() as cleanup:
        cleanup.callback(os.umask, os.umask(0o022))
        sys.setprofile(before_a_system_call)
        try:
            with suppress(Exception):
                call()
        finally:
            sys.setprofile(None)
        look()
    return any(secret in contents for contents in seen)
