"""The Python that a task asks for, on this machine or in a container's image, and its packages.

The packages are built once, from wheels, apart from our own.
"""

import io
import json
import os
import re
import shutil
import sys
import zipfile
from configparser import ConfigParser
from dataclasses import dataclass, field, replace
from pathlib import Path

from platformdirs import user_config_path
from uv import find_uv_bin

from falsetrust.errors import SetupError
from falsetrust.records import Limits, Runtime, digest
from falsetrust.sandbox import Job, Mount, Sandbox
from falsetrust.sandbox.container import Containers, python_image
from falsetrust.sandbox.container.engine import error_tail
from falsetrust.util.cache import ATTEMPTS, Watch, is_whole, locked, record_contents
from falsetrust.util.machine import cache_folder
from falsetrust.util.programs import program_output, run_program

_DESCRIBE = "import json, sys; print(json.dumps([sys.base_prefix, sys.version_info[:3]]))"
_DESCRIBE_IMAGE = """
import json, os, platform, sys
glibc = platform.libc_ver()[1] if platform.libc_ver()[0] == "glibc" else ""
place = [os.path.realpath(sys.executable), sys.base_prefix]
print(json.dumps([*place, sys.version_info[:3], platform.machine(), glibc]))
"""
_GLIBC_MINORS = (17, 28, *range(31, 41))
"""Those that uv has a platform for."""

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
class Interpreter:
    executable: Path
    prefix: Path
    version: tuple[int, ...]
    image: str = ""
    """The container image that it is in, if it is not on this machine."""
    platform: str = ""
    """Of that image's wheels, as uv names it."""

    @property
    def mounts(self) -> list[Mount]:
        """Not the whole prefix, which may be a home folder."""
        if self.image or self.prefix.is_relative_to("/usr"):
            return []
        paths = [self.executable, self.prefix / "lib", self.prefix / "lib64"]
        return [Mount(path, str(path)) for path in paths if path.exists()]

    @property
    def files(self) -> list[Path]:
        """What to watch: all of a download of ours, and of any other only the program."""
        return [] if self.image else [_download_of(self.executable) or self.executable]

    @property
    def whole(self) -> bool:
        return bool(self.image) or _is_usable(self.executable)


def find_interpreter(version: str) -> Interpreter:
    found = _installed(version)
    if not found or not _is_usable(found):
        try:
            with locked(_downloads()):
                _downloads().mkdir(exist_ok=True)
                found = _download(version)
        except OSError as error:
            raise SetupError(
                f"Python {version} cannot be put in the cache folder: {error}.",
                "Install it, or set FALSETRUST_CACHE to another folder.",
            ) from error
    return describe_interpreter(found)


def describe_interpreter(found: Path) -> Interpreter:
    prefix, numbers = json.loads(program_output(found, "-I", "-S", "-c", _DESCRIBE))
    return Interpreter(found, Path(prefix).resolve(), tuple(numbers))


def image_interpreter(version: str, sandbox: Sandbox) -> Interpreter:
    image = python_image(version)
    asked = sandbox.run(Job(["python3", "-I", "-S", "-c", _DESCRIBE_IMAGE], image=image))
    fix = f"Set FALSETRUST_IMAGE to an image with Python {version} as python3."
    if asked.exit_code:
        raise SetupError(f"Python does not start in {image}: {error_tail(asked.stderr)}.", fix)
    executable, prefix, numbers, machine, glibc = json.loads(asked.stdout)
    found = ".".join(map(str, numbers))
    if not f"{found}.".startswith(f"{version}."):
        raise SetupError(f"The task needs Python {version}, and {image} has {found}.", fix)
    platform = _platform(machine, glibc)
    return Interpreter(Path(executable), Path(prefix), tuple(numbers), image, platform)


def _platform(machine: str, glibc: str) -> str:
    if not glibc:
        return f"{machine}-unknown-linux-musl"
    minor = int(glibc.split(".")[1])
    return f"{machine}-manylinux_2_{max((m for m in _GLIBC_MINORS if m <= minor), default=17)}"


def uv(*arguments: str | Path, **variables: str) -> str:
    """Run uv with the user's own configuration. A failure raises SetupError with its words."""
    variables = {**index_of_pip(), **os.environ, **variables}
    options = ("--color=never", "--no-progress")
    return program_output(find_uv_bin(), *options, *arguments, variables=variables)


def index_of_pip() -> dict[str, str]:
    """uv ignores pip's settings, which is where most users have named their mirror.

    Extra indexes are not passed on: pip lets any of them supply any package, and uv does not.
    """
    own = [Path("/etc/uv/uv.toml"), user_config_path("uv") / "uv.toml"]
    if any(map(Path.exists, own)) or {"UV_DEFAULT_INDEX", "UV_CONFIG_FILE"} & os.environ.keys():
        return {}
    settings = ConfigParser(interpolation=None, strict=False)
    files = ["/etc/pip.conf", Path.home() / ".pip/pip.conf", user_config_path("pip") / "pip.conf"]
    settings.read([*map(str, files), os.environ.get("PIP_CONFIG_FILE", "")])
    index = os.environ.get("PIP_INDEX_URL") or settings.get("global", "index-url", fallback="")
    return {"UV_INDEX_URL": index} if index else {}


def _installed(version: str) -> Path | None:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [*_downloads().glob("*/bin"), *sorted(pyenv.glob(f"versions/{version}*/bin"))]
    search = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    try:
        return Path(
            uv("python", "find", "--system", "--no-project", version, PATH=search)
        ).resolve()
    except SetupError:
        return None


def _download(version: str) -> Path:
    # uv takes a folder that exists for a finished download.
    for folder in _downloads().glob(f"*-{version}*/"):
        if not folder.is_symlink() and not is_whole(folder):
            shutil.rmtree(folder, ignore_errors=True)
    if found := _installed(version):
        return found
    try:
        uv("python", "install", "--no-bin", "--install-dir", _downloads(), version)
    except SetupError as error:
        raise SetupError(
            f"Python {version} is not installed, and uv could not download it ({error}).",
            "Install it, on the PATH or with pyenv.",
        ) from None
    if not (found := _installed(version)):
        raise SetupError(f"Python {version} was downloaded, but does not run on this machine.")
    # It comes without bytecode, and cannot write any from inside the sandbox.
    library = found.parents[1] / "lib"
    run_program(found, "-I", "-m", "compileall", "-qq", library, umask=0o022)
    if download := _download_of(found):
        record_contents(download)
    return found


def _is_usable(executable: Path) -> bool:
    folder = _download_of(executable)
    return is_whole(folder) if folder else executable.exists()


def _download_of(executable: Path) -> Path | None:
    return next((folder for folder in executable.parents if folder.parent == _downloads()), None)


def _downloads() -> Path:
    return cache_folder() / "pythons"


@dataclass(frozen=True)
class Environment:
    folder: Path
    interpreter: Interpreter
    watch: Watch = field(default_factory=Watch)
    """On its files. Each build has its own, so a warm interpreter never outlives its build."""
    tools: tuple[Mount, ...] = ()
    settings: tuple[tuple[str, str], ...] = ()
    """What `with_toolchain` adds for another language."""

    @property
    def mounts(self) -> list[Mount]:
        return [*self.interpreter.mounts, Mount(self.folder, INSIDE), *self.tools]

    @property
    def variables(self) -> dict[str, str]:
        return dict(self.settings)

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
            make_readable(environment.folder)
            _compile_in_image(interpreter, site_packages, sandbox)
        else:
            python = ("--python", interpreter.executable)
            uv("venv", "--no-project", *python, environment.folder)
            _install_wheels(environment, requirements, *python, "--compile-bytecode")
    except SetupError as error:
        raise SetupError(f"The task's packages could not be installed: {error}") from None
    make_readable(environment.folder)
    installed = sorted(site_packages.glob("*.dist-info"))
    unfinished = environment.pins.with_suffix(".part")
    unfinished.write_text("".join(f"{path.stem.replace('-', '==')}\n" for path in installed))
    unfinished.rename(environment.pins)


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


def make_readable(folder: Path) -> None:
    """A sandbox may run as another user, and uv's cache keeps the modes of a strict umask."""
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink() and not (mode := path.lstat().st_mode) & 0o004:
            path.chmod(mode | 0o044 | (0o011 if mode & 0o100 else 0))
