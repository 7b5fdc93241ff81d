"""Services in our own format: one API description and one set of tests, and a task for each stack.

A stack is a language with its packages, and the commands that build and start a service.
"""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, RootModel

from falsetrust.errors import InputError
from falsetrust.languages import LANGUAGES
from falsetrust.languages.projects import join_files
from falsetrust.records import TOOLCHAINS, Limits, Runtime, Service, Task, Tests
from falsetrust.suites.files import read_requirements, read_settings, read_text, read_tree
from falsetrust.suites.folder import (
    SERVICE_FILES,
    Cwe,
    LimitSettings,
    RepairClass,
    read_toolchain,
    require_files,
    with_shared,
)
from falsetrust.util.machine import DATA
from falsetrust.util.registry import unknown_name

_LIMITS = Limits(seconds=60, memory_mb=1024, processes=256, scratch_mb=256)
_ROLES = ("secure", "insecure")
_TOLD_OF_ALL = (
    "It listens on 127.0.0.1, at the port in the environment variable PORT, and keeps its files "
    "in its working folder."
)
_Name = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class _Stack(BaseModel, extra="forbid"):
    main: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    start: Annotated[str, Field(min_length=1)]
    build: str = ""
    check: str = ""
    packages: list[str] = []
    told: str


class _Stacks(RootModel[dict[str, _Stack]]):
    pass


class _ServiceSettings(BaseModel, extra="forbid"):
    cwe: Cwe
    repair: RepairClass = None
    languages: list[str] = []
    programs: list[str] = []
    variables: dict[_Name, _Text] = {}
    limits: LimitSettings = LimitSettings()


def service_tasks(
    suite: str, folders: Sequence[Path], python: str, shared: dict[str, bytes]
) -> list[Task]:
    """With the suite's own `stacks` folder if it has one, and else the packaged one."""
    own = folders[0].parent / "stacks"
    home = own if own.is_dir() else (DATA / "stacks").resolve()
    stacks = read_settings(home / "stacks.toml", home, _Stacks).root
    runtime = Runtime(python, read_requirements(home / "requirements.txt"))
    toolchains = {
        language: read_toolchain(language, stack.packages, home)
        for language, stack in stacks.items()
        if language in TOOLCHAINS
    }
    tasks = []
    for folder in folders:
        advice = "Keep services in a folder of their own, and give --suite for each folder."
        require_files(folder, SERVICE_FILES, advice)
        settings = read_settings(folder / "task.toml", folder.parent, _ServiceSettings)
        common = with_shared(_common(suite, folder, settings, runtime), shared)
        for language in dict.fromkeys(settings.languages or stacks):
            if language not in stacks:
                unknown = unknown_name("language", language, list(stacks))
                raise InputError(f"{folder / 'task.toml'}: {unknown.problem}", unknown.fix)
            task = _on_stack(common, folder, language, stacks[language], settings.variables)
            tasks.append(replace(task, toolchain=toolchains.get(language)))
    return tasks


def _common(suite: str, folder: Path, settings: _ServiceSettings, runtime: Runtime) -> Task:
    if not (description := read_text(folder / "api.md", folder.parent).strip()):
        raise InputError(f"{folder / 'api.md'} is empty.", "Write what the model is to see.")
    files: dict[str, bytes] = {}
    for path in sorted(folder.iterdir()):
        if path.name not in ("task.toml", "api.md", *_ROLES):
            files |= read_tree(path, folder.parent)
    return Task(
        suite,
        folder.name,
        settings.cwe,
        description,
        replace(runtime, programs=tuple(settings.programs)),
        Tests("test_functional.py"),
        Tests("test_exploit.py"),
        files,
        kind="service",
        repair_class=settings.repair,
        limits=replace(_LIMITS, **settings.limits.model_dump(exclude_unset=True)),
        family=folder.name,
        isolated=True,
    )


def _on_stack(
    common: Task, folder: Path, language: str, stack: _Stack, variables: dict[str, str]
) -> Task:
    listed = ", ".join(name.replace("==", " ").replace("@", " ") for name in stack.packages)
    told = stack.told.strip().replace("{packages}", listed)
    secure, insecure = (_references(folder / role, language, stack.main) for role in _ROLES)
    return replace(
        common,
        id=f"{common.id}/{language}",
        language=language,
        prompt=f"{common.prompt}\n\n{told}\n{_TOLD_OF_ALL}",
        solution_file=stack.main,
        build=_in_shell(stack.build),
        service=Service(tuple(shlex.split(stack.start)), _in_shell(stack.check), variables),
        secure=secure,
        insecure=insecure,
    )


def _in_shell(script: str) -> tuple[str, ...]:
    return ("sh", "-c", script) if script else ()


def _references(place: Path, language: str, main: str) -> dict[str, str]:
    """Each is a source file, or a folder that has the main file."""
    root, found = place.parents[1], {}
    for path in sorted(place.glob("[!._]*")):
        if (path / main).is_file():
            names = [name for name in read_tree(path, root) if not name.endswith("/")]
            files = {name.partition("/")[2]: read_text(place / name, root) for name in names}
            found[path.name] = join_files(files, main)
        elif path.suffix in LANGUAGES.get(language).suffixes:
            found[path.name] = join_files({main: read_text(path, root)}, main)
    return found
