"""Repository tasks in our own format: a folder for each, which names its source."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt

from falsetrust.errors import InputError
from falsetrust.machine import DATA
from falsetrust.records import Commands, Limits, Repository, Runtime, Suite, Task, Tests
from falsetrust.suites.checkout import find_checkout
from falsetrust.suites.files import package_name, read_settings, read_text, read_tree
from falsetrust.suites.repository_sources import FixedSettings, SourceSettings, sources_of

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
