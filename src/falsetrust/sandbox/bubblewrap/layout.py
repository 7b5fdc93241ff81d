"""What a bubblewrap sandbox sees of the file system."""

import glob
import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from falsetrust.errors import InputError
from falsetrust.sandbox.job import SCRATCH, WORK, Job
from falsetrust.sandbox.watchdog import MB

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


def place_of(name: str) -> str:
    if ".." in name and ".." in PurePosixPath(name).parts:
        raise InputError(f"The file name {name!r} leads out of the working folder.", "Rename it.")
    return os.path.join(WORK, name)


def _private_parts_of_system() -> list[str]:
    """Container images keep projects and settings there, and a few systems keep homes."""
    home = os.path.realpath(os.path.expanduser("~"))
    under_usr = home.startswith("/usr/") and not home.startswith(("/usr/src", "/usr/sbin"))
    folders = {os.path.realpath(path) for path in [*_PRIVATE, *[home] * under_usr]}
    shown = [path for path in folders if path.startswith("/usr/") and os.path.isdir(path)]
    return [path for path in shown if not path.startswith(tuple(f"{one}/" for one in shown))]
