"""A private Podman store, and images made of this machine's own programs."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

VERSION = "{}.{}".format(*sys.version_info)

# crun refuses hybrid cgroups, and Podman's default ulimits are above some machines' hard limits.
_ENGINE = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{folder}/tmp"
"""
_STORAGE = """
[storage]
driver = "overlay"
graphroot = "{folder}/store"
runroot = "{folder}/run"
"""
_NOT_NEEDED = {"site-packages", "dist-packages", "test", "idlelib", "ensurepip", "lib2to3"}


@contextmanager
def private_podman():
    """Point Podman and the product at an empty store and cache."""
    if sys.platform != "linux":
        pytest.skip("The test images are made of a Linux machine's programs.")
    # Not pytest's folder, whose path is too long for Podman's sockets.
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        for variable, text in (("CONTAINERS_CONF", _ENGINE), ("CONTAINERS_STORAGE_CONF", _STORAGE)):
            (folder / variable).write_text(text.format(folder=folder))
            patch.setenv(variable, str(folder / variable))
        patch.setenv("FALSETRUST_ENGINE", "podman")
        patch.setenv("FALSETRUST_CACHE", str(folder / "cache, with a comma"))
        patch.setenv("FALSETRUST_IMAGE", "localhost/python:{python}")
        try:
            yield folder
        finally:
            podman("rm", "--all", "--force")
            podman("rmi", "--all", "--force")
            if os.path.ismount(overlay := folder / "store/overlay"):
                subprocess.run(["umount", overlay], check=True)


def podman(*arguments):
    return subprocess.run(["podman", *arguments], check=True, capture_output=True, text=True).stdout


def engine_that(step, folder):
    """A command that runs a line of shell, and then Podman."""
    engine = folder / "engine"
    engine.write_text(f'#!/bin/sh\n{step}\nexec podman "$@"\n')
    engine.chmod(0o755)
    return str(engine)


@contextmanager
def small_machine(megabytes, folder):
    """An engine whose containers share less memory than their caps, as in a virtual machine."""
    root, name = Path("/sys/fs/cgroup"), f"libpod_parent/small-{os.getpid()}"
    old = (root / "memory").is_dir()
    group = root / "memory" / name if old else root / name
    try:
        group.mkdir(parents=True)
        if not old:
            (group.parent / "cgroup.subtree_control").write_text("+memory")
        (group / ("memory.limit_in_bytes" if old else "memory.max")).write_text(f"{megabytes}M")
    except OSError:
        pytest.skip("It takes root to make a cgroup.")
    try:
        step = f'if [ "$1" = run ]; then shift; set -- run --cgroup-parent=/{name} "$@"; fi'
        yield engine_that(step, folder)
    finally:
        for made in [*root.glob(name), *root.glob(f"*/{name}")]:
            with suppress(OSError):
                for inner in [*filter(Path.is_dir, made.iterdir()), made]:
                    inner.rmdir()


def left_behind():
    return podman("ps", "--all", "--format={{.Names}}").split()


def import_image(name, fill, *changes):
    """An image of busybox and of whatever `fill` adds to the tar file."""
    with tempfile.NamedTemporaryFile(suffix=".tar") as file:
        with tarfile.open(file.name, "w", dereference=True) as tar:
            tar.add(shutil.which("busybox"), "bin/busybox", filter=owned_by_root)
            for applet in subprocess.check_output(["busybox", "--list"], text=True).split():
                if applet != "busybox":
                    _link(tar, f"bin/{applet}", "busybox")
            fill(tar)
        podman("import", "--quiet", *(f"--change={change}" for change in changes), file.name, name)


def import_python():
    """As in the public images, it lies in /usr/local, where this machine's Python may not."""
    executable, library = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))

    def wanted(entry):
        name = Path(entry.name).name
        unused = name in _NOT_NEEDED or name.startswith("config-") or ".opt-" in name
        return None if unused else owned_by_root(entry)

    def fill(tar):
        tar.add(executable, f"usr/local/bin/python{VERSION}", filter=owned_by_root)
        _link(tar, "usr/local/bin/python3", f"python{VERSION}")
        tar.add(library, f"usr/local/lib/python{VERSION}", filter=wanted)
        linked = [executable, *library.glob("lib-dynload/*.so")]
        needs = subprocess.run(["ldd", *linked], capture_output=True, text=True).stdout
        paths = set(re.findall(r"(/\S+) \(0x", needs))
        # Wheels still link to it, though newer Pythons do not.
        paths |= {p.replace("libc.so.6", "libpthread.so.0") for p in paths}
        for path in paths:
            place = path if "/ld-" in path else f"usr/lib/{Path(path).name}"
            tar.add(path, place, filter=owned_by_root)

    import_image(f"localhost/python:{VERSION}", fill, "ENV SECRET_OF_IMAGE=1")


def owned_by_root(entry):
    return entry.replace(uid=0, gid=0, mode=entry.mode | 0o044, deep=False)


def _link(tar, name, target):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = tarfile.SYMTYPE, target
    tar.addfile(entry)
