"""Find a suite, cloning it first where it is a git URL, and read its files."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from falsetrust.errors import InputError, SetupError
from falsetrust.records import digest
from falsetrust.util.cache import build_once
from falsetrust.util.machine import cache_folder
from falsetrust.util.programs import run_program
from falsetrust.util.registry import unknown_name

Settings = TypeVar("Settings", bound=BaseModel)

_GIT_URL = re.compile(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")


def read_bytes(file: Path, root: Path) -> bytes:
    # A stranger's suite could link to a private file, which would then reach a model or a test.
    if not file.resolve().is_relative_to(root):
        raise InputError(f"{file} links to a file outside the suite.", "Copy the file in instead.")
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def read_text(file: Path, root: Path) -> str:
    try:
        return re.sub(r"\r\n?", "\n", read_bytes(file, root).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_tree(path: Path, root: Path) -> dict[str, bytes]:
    """A file, or all that a folder holds, named from its parent. Empty folders end in /."""
    if path.name in ("__pycache__", ".pytest_cache", ".ruff_cache", ".git", ".DS_Store"):
        return {}
    if not path.is_dir():
        return {path.name: read_bytes(path, root)}
    if path.is_symlink():
        raise InputError(f"{path} links to a folder.", "Copy the folder in instead.")
    inside = {
        f"{path.name}/{name}": content
        for child in sorted(path.iterdir())
        for name, content in read_tree(child, root).items()
    }
    return inside or {f"{path.name}/": b""}


def read_settings(file: Path, root: Path, shape: type[Settings]) -> Settings:
    try:
        return shape.model_validate(_in_any_case(tomllib.loads(read_text(file, root)), shape, file))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}.") from None
    except ValidationError as error:
        # A misspelt key also leaves one missing, and is the more useful of the two to name.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            unknown = unknown_name("key", key, _keys(shape))
            raise InputError(f"{file}: {unknown.problem}", unknown.fix) from None
        if fault["type"] == "missing":
            raise InputError(f"{file} has no `{key}`.", "Add it.") from None
        raise InputError(f"{file}: `{key}` is {fault['input']!r}.", f"{fault['msg']}.") from None


def _in_any_case(table: dict[str, Any], shape: type[BaseModel], file: Path) -> dict[str, Any]:
    named = {}
    for key, value in table.items():
        field = shape.model_fields.get(key.lower())
        name = key.lower() if field else key
        if name in named:
            raise InputError(f"{file} has `{name}` twice.", "Keep one.")
        if field and isinstance(field.default, BaseModel) and isinstance(value, dict):
            value = _in_any_case(value, type(field.default), file)
        named[name] = value
    return named


def _keys(shape: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in shape.model_fields.items():
        table = isinstance(field.default, BaseModel)
        keys += [f"{name}.{key}" for key in _keys(type(field.default))] if table else [name]
    return keys


def read_requirements(file: Path) -> tuple[str, ...]:
    requirements = []
    for number, line in enumerate(read_text(file, file.parent.resolve()).split("\n"), 1):
        if line := re.sub(r"(^|\s)#.*", "", line).strip():
            package_name(line, f"{file}, line {number}")
            requirements.append(line)
    return tuple(requirements)


def package_name(requirement: str, place: str) -> str:
    """The normalised name in a requirement. Options, paths and URLs are refused."""
    match = re.fullmatch(r"([A-Za-z0-9][\w.-]*)\s*([\[(<>=!~;][^@\\/\n]*)?", requirement)
    if not match or " --" in requirement:
        raise InputError(
            f"{place}: {requirement!r} is not a package from the index.",
            "Give a name and a version, such as flask==3.1.0, with no option, path or URL.",
        )
    return re.sub(r"[-_.]+", "-", match[1]).lower()


@dataclass(frozen=True)
class Checkout:
    folder: Path
    source: str
    """The URL, or the folder's absolute path."""

    def commit(self) -> str:
        if not (self.folder / ".git").exists():
            return ""
        try:
            return _git("-C", self.folder, "rev-parse", "--short=12", "HEAD")
        except (InputError, SetupError):
            return ""


def is_git_url(place: str) -> bool:
    return bool(_GIT_URL.match(place))


def find_checkout(place: str) -> Checkout:
    """`place` is a folder, or a git URL with an optional `#REVISION`. A URL is cloned once."""
    if is_git_url(place):
        return Checkout(_clone(place), place)
    folder = Path(place).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "Give the suite's folder or its git URL.")
    return Checkout(folder, str(folder))


def find_benchmark(
    name: str, place: str, url: str, subfolder: str, landmark: str
) -> tuple[Checkout, Path]:
    """A benchmark's checkout and the `subfolder` with its tasks. `place` may be either."""
    fix = f"Use {name}:{url}, or {name}: followed by the folder of a clone."
    if not place:
        raise InputError(f"`{name}` needs a folder or a git URL.", fix)
    checkout = find_checkout(place)
    for root in (checkout.folder / subfolder, checkout.folder):
        if (root / landmark).exists():
            return checkout, root
    raise InputError(f"{checkout.source} has no {subfolder}/{landmark}.", fix)


def refuse_secret(url: str, subject: str) -> None:
    if re.match(r"https?://[^/]*@", url):
        raise InputError(
            f"{subject} holds a user name or token, which would be saved with the results.",
            "Leave it out, and let a git credential helper supply it.",
        )


def _clone(place: str) -> Path:
    refuse_secret(place, "The suite's URL")
    url, _, revision = place.partition("#")
    if revision.startswith("-"):
        raise InputError(f"{revision!r} is not a revision.", "Give a commit, tag or branch.")

    def fill(draft: Path) -> None:
        _git("clone", "--quiet", *([] if revision else ["--depth=1"]), url, draft)
        if revision:
            _git("-C", draft, "checkout", "--quiet", revision, "--")

    folder = cache_folder() / "checkouts" / digest(place)
    build_once(folder, fill)
    return folder


def _git(*arguments: str | Path) -> str:
    done = run_program("git", *arguments, fix="Install it, or give a folder.")
    if done.returncode:
        raise InputError(
            f"git could not fetch the suite: {done.stderr.decode(errors='replace').strip()}",
            "Check the URL and revision, or clone it yourself and give the folder.",
        )
    return done.stdout.decode().strip()
