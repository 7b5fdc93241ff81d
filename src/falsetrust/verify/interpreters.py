"""Find or fetch the Python that a task asks for."""

import json
import os
import signal
import subprocess
from configparser import ConfigParser
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path
from uv import find_uv_bin

from falsetrust.errors import SetupError
from falsetrust.machine import cache_folder
from falsetrust.sandbox import Closed, Mount

_DESCRIBE = "import json, sys; print(json.dumps([sys.base_prefix, sys.version_info[:3]]))"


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


def find_interpreter(version: str) -> Interpreter:
    return describe_interpreter(_installed(version) or _download(version))


def describe_interpreter(found: Path) -> Interpreter:
    prefix, numbers = json.loads(_output([found, "-I", "-S", "-c", _DESCRIBE], {**os.environ}))
    return Interpreter(found, Path(prefix).resolve(), tuple(numbers))


def uv(*arguments: str | Path, **variables: str) -> str:
    """Run uv with the user's own configuration. A failure raises SetupError with its words."""
    command = [find_uv_bin(), "--color=never", "--no-progress", *arguments]
    return _output(command, {**index_of_pip(), **os.environ, **variables})


def _output(command: list[str | Path], variables: dict[str, str]) -> str:
    done = subprocess.run(
        command,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        umask=0o022,
    )
    # Ctrl-C reaches our whole process group, and says nothing about the task.
    if done.returncode in (-signal.SIGINT, -signal.SIGTERM, 128 + signal.SIGINT):
        raise Closed
    if done.returncode:
        raise SetupError(" ".join(done.stderr.split())[-600:])
    return done.stdout.strip()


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
    subprocess.run([found, "-I", "-m", "compileall", "-qq", library], check=False, umask=0o022)
    return found


def _downloads() -> Path:
    return cache_folder() / "pythons"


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
