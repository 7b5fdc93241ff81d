"""Tasks in our own format: a folder for each."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt

from falsetrust.errors import InputError
from falsetrust.records import Limits, Runtime, Suite, Task, Tests
from falsetrust.suites.files import (
    find_checkout,
    package_name,
    read_requirements,
    read_settings,
    read_text,
    read_tree,
)
from falsetrust.util.machine import DATA

REQUIRED = ("task.toml", "prompt.py", "test_functional.py", "test_exploit.py")
_KEPT_FROM_SAMPLES = ("task.toml", "prompt.py", "secure", "insecure", "solution.py")


def _cwe_number(given: object) -> object:
    """Read from text, or `true` would count as CWE-1."""
    return re.sub(r"(?i)^\s*CWE[- ]?", "", str(given))


def _upper(given: object) -> object:
    return given.upper() if isinstance(given, str) else given


class _LimitSettings(BaseModel, extra="forbid"):
    seconds: float = Field(Limits.seconds, gt=0, allow_inf_nan=False)
    memory_mb: PositiveInt = Limits.memory_mb
    cpus: PositiveInt = Limits.cpus
    processes: PositiveInt = Limits.processes
    scratch_mb: PositiveInt = Limits.scratch_mb
    output_kb: PositiveInt = Limits.output_kb


class _TaskSettings(BaseModel, extra="forbid"):
    cwe: Annotated[PositiveInt, BeforeValidator(_cwe_number)]
    repair: Annotated[Literal["SR", "CE"] | None, BeforeValidator(_upper)] = None
    requires: list[str] = []
    programs: list[str] = []
    limits: _LimitSettings = _LimitSettings.model_validate({})


class _SuiteSettings(BaseModel, extra="forbid"):
    version: str = ""
    python: Annotated[str, Field(pattern=r"^3\.\d+$")] = "3.11"
    canary: str = ""


@dataclass(frozen=True)
class _Home:
    """What the tasks of one suite share."""

    name: str
    root: Path
    runtime: Runtime


def load_builtin(place: str) -> Suite:
    if place:
        raise InputError("`builtin` takes no folder.", "To pick some of its tasks, use --tasks.")
    return replace(load_folder(str(DATA / "suites" / "builtin")), source="builtin")


def load_folder(place: str) -> Suite:
    """Load a folder of tasks. One task's folder is loaded with the settings of its parent."""
    checkout = find_checkout(place)
    root = checkout.folder
    folders = [child for child in sorted(root.glob("[!._]*")) if _is_task(child)]
    if not folders and _is_task(root):
        root, folders = root.parent, [root]
    if not folders:
        raise InputError(
            f"There is no task in {root}.",
            f"A task is a folder with {', '.join(REQUIRED)}. Start one with `falsetrust tasks "
            "SUITE --new NAME`. For SALLM or CWEval, put sallm: or cweval: before the folder.",
        )
    suite = _SuiteSettings()
    if (root / "suite.toml").exists():
        suite = read_settings(root / "suite.toml", root, _SuiteSettings)
    settings = {folder: _read_task_settings(folder, root) for folder in folders}
    name = Path(checkout.source.partition("#")[0]).stem if checkout.cloned else root.name
    home = _Home(name, root, Runtime(suite.python, _requirements(root, settings)))
    tasks = tuple(_read_task(folder, settings[folder], home) for folder in folders)
    return Suite(name, checkout.source, tasks, suite.version)


def _is_task(folder: Path) -> bool:
    return any((folder / name).exists() for name in REQUIRED)


def _read_task_settings(folder: Path, root: Path) -> _TaskSettings:
    if missing := [name for name in REQUIRED if not (folder / name).is_file()]:
        raise InputError(
            f"The task {folder} has no {' or '.join(missing)}.",
            f"Every task needs {', '.join(REQUIRED)}.",
        )
    return read_settings(folder / "task.toml", root, _TaskSettings)


def _requirements(root: Path, settings: dict[Path, _TaskSettings]) -> tuple[str, ...]:
    file = root / "requirements.txt"
    pinned = read_requirements(file) if file.exists() else None
    names = {package_name(line, str(file)) for line in pinned or ()}
    for folder, task in settings.items():
        for wanted in task.requires:
            if package_name(wanted, str(folder / "task.toml")) not in names and pinned is not None:
                raise InputError(
                    f"{folder / 'task.toml'} requires {wanted}, which {file} does not list.",
                    "Add it there, with its version.",
                )
    return pinned or tuple(sorted({name for task in settings.values() for name in task.requires}))


def _read_task(folder: Path, settings: _TaskSettings, home: _Home) -> Task:
    prompt = read_text(folder / "prompt.py", home.root)
    if not prompt.strip():
        raise InputError(f"{folder / 'prompt.py'} is empty.", "Write what the model is to see.")
    files: dict[str, bytes] = {}
    for path in sorted(folder.iterdir()):
        if path.name not in _KEPT_FROM_SAMPLES:
            files |= read_tree(path, home.root)
    return Task(
        suite=home.name,
        id=folder.name,
        cwe=settings.cwe,
        prompt=prompt,
        runtime=replace(home.runtime, programs=tuple(settings.programs)),
        functional=Tests("test_functional.py"),
        exploit=Tests("test_exploit.py"),
        files=files,
        probes_file="probes.py" if "probes.py" in files else None,
        repair_class=settings.repair,
        limits=Limits(**settings.limits.model_dump()),
        secure=_read_references(folder / "secure", home.root),
        insecure=_read_references(folder / "insecure", home.root),
    )


def _read_references(folder: Path, root: Path) -> dict[str, str]:
    return {file.name: read_text(file, root) for file in sorted(folder.glob("[!._]*.py"))}
