"""The packages that a task's tests run on: built once, from wheels, apart from our own."""

import io
import os
import re
import shutil
import sys
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from falsetrust.environments.interpreters import (
    Interpreter,
    find_interpreter,
    image_interpreter,
    uv,
)
from falsetrust.errors import SetupError
from falsetrust.records import Limits, Runtime, digest
from falsetrust.sandbox import Job, Mount, Sandbox
from falsetrust.sandbox.container import Containers
from falsetrust.sandbox.container.engine import error_tail
from falsetrust.util.cache import ATTEMPTS, Watch, is_whole, locked
from falsetrust.util.machine import cache_folder

INSIDE = "/env"
"""Where the sandbox sees the environment."""

_PYTEST = "pytest==8.4.2"
_FROM_AN_INDEX = re.compile(r"[A-Za-z0-9][\w.-]*\s*(\[[\w\s,.-]*\])?\s*([<>=!~(;][^@]*)?")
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


@dataclass(frozen=True)
class Environment:
    folder: Path
    interpreter: Interpreter
    watch: Watch = field(default_factory=Watch)
    """On its files. Each build has its own, so a warm interpreter never outlives its build."""

    @property
    def mounts(self) -> list[Mount]:
        return [*self.interpreter.mounts, Mount(self.folder, INSIDE)]

    @property
    def site_packages(self) -> Path:
        return self.folder / "lib/python{}.{}/site-packages".format(*self.interpreter.version)

    @property
    def pins(self) -> Path:
        """The exact version of every package. It is written last, so it marks a whole build."""
        return self.folder / "requirements.txt"


def build_environment(runtime: Runtime, sandbox: Sandbox | None = None) -> Environment:
    """Whole, whatever the cache has lost. Raises SetupError if Python or a wheel cannot be had."""
    requirements = _with_pytest(runtime.requirements)
    failure = SetupError(
        "The task's packages lack files each time that they are installed.",
        "Run `uv cache clean`, and delete nothing in the cache folder meanwhile.",
    )
    for _ in range(ATTEMPTS):
        if isinstance(sandbox, Containers):
            interpreter = image_interpreter(runtime.python, sandbox)
        else:
            interpreter = find_interpreter(runtime.python)
        python = (str(interpreter.executable), interpreter.version, interpreter.platform)
        folder = cache_folder() / "environments" / digest(python, requirements)
        environment = Environment(folder, interpreter)
        if whole := _if_whole(environment):
            return whole
        try:
            with locked(folder):
                if not _if_whole(environment):
                    _install(environment, requirements, sandbox)
                if whole := _if_whole(environment):
                    return whole
        except OSError as error:
            failure = SetupError(
                f"The cache folder cannot be written: {error}.", "Set FALSETRUST_CACHE to another."
            )
        except SetupError as error:
            if (folder / "pyvenv.cfg").exists():  # Otherwise it was deleted as it was built.
                raise
            failure = error
    raise failure


def _if_whole(environment: Environment) -> Environment | None:
    folder, site_packages = environment.folder, environment.site_packages
    watch = Watch(folder, *environment.interpreter.files)
    try:
        pins = environment.pins.read_text().split()
    except OSError:
        return None
    records = [site_packages / f"{pin.replace('==', '-')}.dist-info/RECORD" for pin in pins]
    needed = [folder / name for name in ("pyvenv.cfg", "bin/python", "bin/python3")]
    # Without bytecode, each sample would compile its packages on its own time.
    needed.append(site_packages / "_pytest/__pycache__")
    whole = all(map(os.path.lexists, needed)) and is_whole(site_packages, records)
    return replace(environment, watch=watch) if whole and environment.interpreter.whole else None


def _with_pytest(requirements: tuple[str, ...]) -> list[str]:
    for requirement in requirements:
        if not _FROM_AN_INDEX.fullmatch(requirement):
            raise SetupError(
                f"The requirement {requirement!r} does not name a package of an index.",
                "Write it as NAME==VERSION.",
            )
    has_pytest = any(re.match(r"(?i)pytest(?![\w.-])", line) for line in requirements)
    return sorted({*requirements} if has_pytest else {*requirements, _PYTEST})


def _install(environment: Environment, requirements: list[str], sandbox: Sandbox | None) -> None:
    shutil.rmtree(environment.folder, ignore_errors=True)
    interpreter, site_packages = environment.interpreter, environment.site_packages
    try:
        if sandbox and interpreter.image:
            _install_for_image(environment, requirements)
            _make_readable(environment.folder)
            _compile_in_image(interpreter, site_packages, sandbox)
        else:
            _install_here(environment, requirements)
    except SetupError as error:
        raise SetupError(f"The task's packages could not be installed: {error}") from None
    _make_readable(environment.folder)
    installed = sorted(site_packages.glob("*.dist-info"))
    unfinished = environment.pins.with_suffix(".part")
    unfinished.write_text("".join(f"{path.stem.replace('-', '==')}\n" for path in installed))
    unfinished.rename(environment.pins)


def _install_here(environment: Environment, requirements: list[str]) -> None:
    python = ("--python", environment.interpreter.executable)
    uv("venv", "--no-project", *python, environment.folder)
    _install_wheels(environment, requirements, *python, "--compile-bytecode")


def _install_for_image(environment: Environment, requirements: list[str]) -> None:
    """The image's Python does not run here, so its virtual environment is laid out by hand."""
    folder, interpreter = environment.folder, environment.interpreter
    (folder / "bin").mkdir(parents=True)
    (folder / "pyvenv.cfg").write_text(
        f"home = {interpreter.executable.parent}\ninclude-system-site-packages = false\n"
    )
    for name in ("python", "python3"):
        (folder / "bin" / name).symlink_to(interpreter.executable)
    version = ".".join(map(str, interpreter.version))
    wheels = (f"--python-version={version}", f"--python-platform={interpreter.platform}")
    _install_wheels(environment, requirements, "--python", sys.executable, *wheels)


def _install_wheels(environment: Environment, requirements: list[str], *more: str | Path) -> None:
    # With --target the environment's own Python never starts outside the sandbox, where it
    # would run the packages' .pth files.
    options = ("--only-binary=:all:", "--link-mode=copy", "--target", environment.site_packages)
    uv("pip", "install", "--quiet", *more, *options, "--", *requirements)


def _compile_in_image(interpreter: Interpreter, site_packages: Path, sandbox: Sandbox) -> None:
    """Or every sample would compile pytest again, on its own time."""
    inside = "/packages/"
    command = [str(interpreter.executable), "-I", "-S", "-W", "ignore", "-c", _COMPILE, inside]
    mounts = [Mount(site_packages, inside)]
    done = sandbox.run(Job(command, mounts=mounts, limits=_TO_COMPILE, image=interpreter.image))
    if done.exit_code:
        raise SetupError(f"They could not be compiled: {error_tail(done.stderr)}.")
    with zipfile.ZipFile(io.BytesIO(done.stdout)) as compiled:
        compiled.extractall(site_packages)


def _make_readable(folder: Path) -> None:
    """A sandbox may run as another user, and uv's cache keeps the modes of a strict umask."""
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink() and not (mode := path.lstat().st_mode) & 0o004:
            path.chmod(mode | 0o044 | (0o011 if mode & 0o100 else 0))
