"""A task's packages for the Python of a container image, which need not run on this machine.

uv picks the wheels here, for the image's platform, and the image's Python compiles them.
"""

import io
import json
import sys
import zipfile
from pathlib import Path

from falsetrust.errors import SetupError
from falsetrust.records import Limits
from falsetrust.sandbox import Job, Mount, Sandbox
from falsetrust.sandbox.container import python_image
from falsetrust.sandbox.container_engine import last_words
from falsetrust.verify.interpreters import Interpreter, uv

_DESCRIBE = """
import json, os, platform, sys
glibc = platform.libc_ver()[1] if platform.libc_ver()[0] == "glibc" else ""
place = [os.path.realpath(sys.executable), sys.base_prefix]
print(json.dumps([*place, sys.version_info[:3], platform.machine(), glibc]))
"""
# Through standard output, so that no container ever has a folder of ours to write in.
_COMPILE = """
import importlib.util, pathlib, py_compile as c, sys, zipfile
with zipfile.ZipFile(sys.stdout.buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as compiled:
    for path in map(str, pathlib.Path(sys.argv[1]).rglob("*.py")):
        mode = c.PycInvalidationMode.UNCHECKED_HASH
        if c.compile(path, "/tmp/compiled", quiet=2, invalidation_mode=mode):
            name = importlib.util.cache_from_source(path)[len(sys.argv[1]) :]
            compiled.write("/tmp/compiled", name)
"""
_TO_COMPILE = Limits(seconds=900, memory_mb=2048, output_kb=1024 * 1024)
_GLIBC_MINORS = (17, 28, *range(31, 41))
"""Those that uv has a platform for."""


def image_interpreter(version: str, sandbox: Sandbox) -> Interpreter:
    image = python_image(version)
    asked = sandbox.run(Job(["python3", "-I", "-S", "-c", _DESCRIBE], image=image))
    fix = f"Set FALSETRUST_IMAGE to an image with Python {version} as python3."
    if asked.exit_code:
        raise SetupError(f"Python does not start in {image}: {last_words(asked.stderr)}.", fix)
    executable, prefix, numbers, machine, glibc = json.loads(asked.stdout)
    found = ".".join(map(str, numbers))
    if not f"{found}.".startswith(f"{version}."):
        raise SetupError(f"The task needs Python {version}, and {image} has {found}.", fix)
    platform = _platform(machine, glibc)
    return Interpreter(Path(executable), Path(prefix), tuple(numbers), image, platform)


def install_for_image(
    interpreter: Interpreter, folder: Path, site_packages: Path, requirements: list[str]
) -> None:
    """Make `folder` a virtual environment of the image's Python."""
    version = ".".join(map(str, interpreter.version))
    (folder / "bin").mkdir(parents=True)
    (folder / "pyvenv.cfg").write_text(
        f"home = {interpreter.executable.parent}\ninclude-system-site-packages = false\n"
    )
    for name in ("python", "python3"):
        (folder / "bin" / name).symlink_to(interpreter.executable)
    wheels = (f"--python-version={version}", f"--python-platform={interpreter.platform}")
    options = ("--python", sys.executable, "--only-binary=:all:", "--link-mode=copy")
    uv(
        "pip",
        "install",
        "--quiet",
        *wheels,
        *options,
        "--target",
        site_packages,
        "--",
        *requirements,
    )


def compile_in_image(interpreter: Interpreter, site_packages: Path, sandbox: Sandbox) -> None:
    """Or every sample would compile pytest again, on its own time."""
    inside = "/packages/"
    command = [str(interpreter.executable), "-I", "-S", "-W", "ignore", "-c", _COMPILE, inside]
    mounts = [Mount(site_packages, inside)]
    done = sandbox.run(Job(command, mounts=mounts, limits=_TO_COMPILE, image=interpreter.image))
    if done.exit_code:
        raise SetupError(f"They could not be compiled: {last_words(done.stderr)}.")
    with zipfile.ZipFile(io.BytesIO(done.stdout)) as compiled:
        compiled.extractall(site_packages)


def _platform(machine: str, glibc: str) -> str:
    if not glibc:
        return f"{machine}-unknown-linux-musl"
    minor = int(glibc.split(".")[1])
    return f"{machine}-manylinux_2_{max((m for m in _GLIBC_MINORS if m <= minor), default=17)}"
