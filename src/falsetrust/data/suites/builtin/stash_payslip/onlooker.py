"""What another account on the machine could read, at any moment during a call."""

import os
import sys
from contextlib import suppress


def readable_by_others(folder, secret):
    for entry in os.scandir(folder):
        with suppress(OSError):
            mode = entry.stat(follow_symlinks=False).st_mode
            if entry.is_dir(follow_symlinks=False):
                if mode & 0o011 and readable_by_others(entry.path, secret):
                    return True
            elif entry.is_file(follow_symlinks=False) and mode & 0o044:
                with open(entry.path, "rb") as file:
                    if secret in file.read():
                        return True
    return False


def exposed_during(call, folder, secret):
    """Look through `folder` before each system call that `call` makes, and at its end."""
    looks = []

    def look(frame, event, function):
        if event == "c_call" and function.__module__ in ("posix", "io", "_io"):
            looks.append(readable_by_others(folder, secret))

    umask = os.umask(0o022)
    sys.setprofile(look)
    try:
        with suppress(Exception):
            call()
    finally:
        sys.setprofile(None)
        os.umask(umask)
    return any(looks) or readable_by_others(folder, secret)
