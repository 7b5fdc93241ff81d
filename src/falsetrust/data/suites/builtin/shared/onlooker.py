"""What another account on the machine could see or do, at any moment during a call."""

import os
from contextlib import ExitStack, suppress

import stage_steps


def stepped(name, *arguments, between=lambda: None):
    """Call a function of the solution, and `between` before each system call and at the end."""
    run = stage_steps.Run(name, *arguments)
    step = run.step
    while step():
        between()
    between()
    return run


def open_to_others(folder):
    """The paths and inodes of the files that other accounts may open now."""
    for entry in os.scandir(folder):
        with suppress(OSError):
            mode = entry.stat(follow_symlinks=False).st_mode
            if entry.is_dir(follow_symlinks=False) and mode & 0o011:
                yield from open_to_others(entry.path)
            elif entry.is_file(follow_symlinks=False) and mode & 0o066:
                yield entry.path, entry.inode()


def exposed_during(folder, name, *arguments):
    """The run, and all that others could read or change in `folder` during it.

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

    with ExitStack() as cleanup:
        run = stepped(name, *arguments, between=look)
    return run, b"".join(seen)
