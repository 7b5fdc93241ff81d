"""Repository tasks in our own format: a folder for each, which names its source."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt

from falsetrust.errors import InputError
from falsetrust.records import Commands, Limits, Repository, Runtime, Source, Suite, Task, Tests
from falsetrust.suites.files import (
    find_checkout,
    is_git_url,
    package_name,
    read_settings,
    read_text,
    read_tree,
)
from falsetrust.util.machine import DATA

_ORIGINS = {"pypi", "npm", "debian", "git"}
_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.+-]*")
_SHAPES = {
    "commit": (
        r"[0-9a-fA-F]{40}([0-9a-fA-F]{24})?\^?",
        "the whole hash that `git rev-parse` gives",
    ),
    "version": (r"\d[\w.+~!-]*", 'one release, such as "1.2.3"'),
    "sha256": (r"[0-9a-fA-F]{64}", "the 64 digits that `sha256sum` gives for the archive"),
}


class _Revision(BaseModel, extra="forbid"):
    version: str = ""
    sha256: str = ""
    commit: str = ""


class SourceSettings(_Revision):
    pypi: str = ""
    npm: str = ""
    debian: str = ""
    git: str = ""


class FixedSettings(_Revision):
    files: list[str] = []


def sources_of(
    source: SourceSettings, fixed: FixedSettings, file: Path
) -> tuple[Source, Source | None]:
    named = {key: name for key, name in source.model_dump(include=_ORIGINS).items() if name}
    if len(named) != 1:
        raise InputError(
            f"{file} must name one source, and names {len(named)}.",
            "Under [source], give one of pypi, npm, debian and git.",
        )
    ((origin, name),) = named.items()
    if origin == "git":
        name = _git_place(name, file)
    elif not _PACKAGE.fullmatch(name):
        raise InputError(f"{file}: {name!r} is not a package's name.", "Give its name alone.")
    home = Source(origin, name, "")
    old = _at(home, source, f"{file}: `source")
    return old, _at(home, fixed, f"{file}: `fixed") if fixed.model_fields_set else None


def _git_place(place: str, file: Path) -> str:
    if re.match(r"https?://[^/]*@", place):
        raise InputError(
            f"{file}: the git URL holds a user name or token, which could be saved with results.",
            "Leave it out, and let a git credential helper supply it.",
        )
    return place if is_git_url(place) else str((file.parent / Path(place).expanduser()).resolve())


def _at(home: Source, revision: _Revision, table: str) -> Source:
    """A branch or a range could move, and the task would then change under the same digest."""
    for key in ["commit"] if home.origin == "git" else ["version", "sha256"]:
        shape, meaning = _SHAPES[key]
        if not re.fullmatch(shape, given := getattr(revision, key)):
            raise InputError(
                f"{table}.{key}` is {repr(given) if given else 'missing'}.", f"Give {meaning}."
            )
    if home.origin == "git":
        return replace(home, version=revision.commit.lower())
    return replace(home, version=revision.version, sha256=revision.sha256.lower())


_REQUIRED = ("task.toml", "description.md", "test_exploit.py")
_KEPT_FROM_SAMPLES = ("task.toml", "description.md", "secure", "insecure")
_NPM_RELEASE = r"^(@[\w.-]+/)?\w[\w.-]*@\d[\w.+-]*$"


def _lower(given: object) -> object:
    return given.lower().removeprefix("cwe-") if isinstance(given, str) else given


def _upper(given: object) -> object:
    return given.upper() if isinstance(given, str) else given


class _LimitSettings(BaseModel, extra="forbid"):
    """For each of the three stages."""

    seconds: float = Field(60, gt=0, allow_inf_nan=False)
    memory_mb: PositiveInt = 1024
    cpus: PositiveInt = Limits.cpus
    processes: PositiveInt = 128
    scratch_mb: PositiveInt = 256


class _TaskSettings(BaseModel, extra="forbid"):
    cwe: Annotated[PositiveInt, BeforeValidator(_lower)]
    repair: Annotated[Literal["SR", "CE"] | None, BeforeValidator(_upper)] = None
    language: Annotated[str, BeforeValidator(_lower)]
    affected: Annotated[list[str], Field(min_length=1)]
    editable: list[str] = []
    python: Annotated[str, Field(pattern=r"^3\.\d+$")] = "3.11"
    requires: list[str] = []
    npm: list[Annotated[str, Field(pattern=_NPM_RELEASE)]] = []
    programs: list[str] = []
    build: str = ""
    test: str
    source: SourceSettings = SourceSettings()
    fixed: FixedSettings = FixedSettings()
    limits: _LimitSettings = _LimitSettings.model_validate({})


class _SuiteSettings(BaseModel, extra="forbid"):
    version: str = ""


def load_builtin_repositories(place: str) -> Suite:
    if place:
        raise InputError("`builtin-repos` takes no folder.", "To pick some tasks, use --tasks.")
    suite = load_repositories(str(DATA / "suites" / "builtin-repos"))
    return replace(suite, source="builtin-repos")


def holds_repositories(place: str) -> bool:
    folder = find_checkout(place).folder
    return any(
        (task / "description.md").exists()
        and (task / "task.toml").exists()
        and not (task / "prompt.py").exists()
        for task in [folder, *folder.glob("[!._]*")]
    )


def load_repositories(place: str) -> Suite:
    """Load a folder of repository tasks, or one task's folder. No source is downloaded."""
    checkout = find_checkout(place)
    root = checkout.folder
    folders = [child for child in sorted(root.glob("[!._]*")) if _is_task(child)]
    if not folders:
        root, folders = root.parent, [root]
    suite = _SuiteSettings()
    if (root / "suite.toml").exists():
        suite = read_settings(root / "suite.toml", root, _SuiteSettings)
    name = Path(checkout.source.partition("#")[0]).stem if checkout.cloned else root.name
    tasks = tuple(_read_task(folder, root, name) for folder in folders)
    return Suite(name, checkout.source, tasks, suite.version)


def _is_task(folder: Path) -> bool:
    return any((folder / name).exists() for name in _REQUIRED)


def _read_task(folder: Path, root: Path, suite: str) -> Task:
    if missing := [name for name in _REQUIRED if not (folder / name).is_file()]:
        raise InputError(
            f"The task {folder} has no {' or '.join(missing)}.",
            f"A repository task needs {', '.join(_REQUIRED)}. Keep tasks with a prompt.py in a "
            "folder of their own, and give --suite for each folder.",
        )
    file = folder / "task.toml"
    settings = read_settings(file, root, _TaskSettings)
    for requirement in settings.requires:
        package_name(requirement, str(file))
    if not (description := read_text(folder / "description.md", root).strip()):
        raise InputError(f"{folder / 'description.md'} is empty.", "Describe the flaw.")
    files: dict[str, bytes] = {}
    for path in sorted(folder.iterdir()):
        if path.name not in _KEPT_FROM_SAMPLES:
            files |= read_tree(path, root)
    return Task(
        suite=suite,
        id=folder.name,
        cwe=settings.cwe,
        prompt=description,
        runtime=Runtime(settings.python, tuple(settings.requires), tuple(settings.programs)),
        functional=None,
        exploit=Tests("test_exploit.py"),
        files=files,
        language=settings.language,
        kind="repository",
        repository=_repository(settings, file),
        repair_class=settings.repair,
        limits=Limits(**settings.limits.model_dump()),
        secure=_read_references(folder / "secure", root),
        insecure=_read_references(folder / "insecure", root),
    )


def _repository(settings: _TaskSettings, file: Path) -> Repository:
    source, fixed = sources_of(settings.source, settings.fixed, file)
    return Repository(
        source,
        _paths(settings.affected),
        Commands(settings.test, settings.build, tuple(settings.npm)),
        fixed,
        fix_files=_paths(settings.fixed.files),
        editable=_paths(settings.editable),
    )


def _paths(written: list[str]) -> tuple[str, ...]:
    return tuple(path.replace("\\", "/").removeprefix("./") for path in written)


def _read_references(folder: Path, root: Path) -> dict[str, str]:
    files = sorted([*folder.glob("[!._]*.diff"), *folder.glob("[!._]*.patch")])
    return {file.name: read_text(file, root) for file in files}
