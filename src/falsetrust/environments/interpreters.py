"""Find or fetch the Python that a task asks for, on this machine or in a container's image."""

import json
import os
import shutil
from configparser import ConfigParser
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path
from uv import find_uv_bin

from falsetrust.errors import SetupError
from falsetrust.sandbox import Job, Mount, Sandbox
from falsetrust.sandbox.container import python_image
from falsetrust.sandbox.container.engine import error_tail
from falsetrust.util.cache import is_whole, locked, record_contents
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
            f"Python {version} is not installed, and uv could not download it: {error}",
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
