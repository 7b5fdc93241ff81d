"""Tasks in our own format: a folder for each, with a function to write or a project to fix."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PositiveInt

from falsetrust.errors import InputError
from falsetrust.languages import LANGUAGES, Language
from falsetrust.records import (
    TOOLCHAINS,
    Commands,
    Limits,
    Repository,
    Runtime,
    Source,
    Suite,
    Task,
    Tests,
    Toolchain,
)
from falsetrust.suites.files import (
    find_checkout,
    is_git_url,
    package_name,
    read_requirements,
    read_settings,
    read_text,
    read_tree,
    refuse_secret,
)
from falsetrust.util.machine import DATA

SHARED = "shared"
"""The suite's folder of modules for its tests."""
TOOLCHAIN_LIMITS = Limits(seconds=20, memory_mb=1024, processes=128, scratch_mb=128)
"""The defaults where a sample is compiled, or starts a virtual machine."""

_IMPORT = re.compile(r"""(?m)^[ \t]*(?:from +(\w+)|import +([\w., ]+))|\bmodule\(["'](\w+)""")
_FUNCTION_FILES = ("task.toml", "prompt.py", "test_functional.py", "test_exploit.py")
_REPOSITORY_FILES = ("task.toml", "description.md", "test_exploit.py")
SERVICE_FILES = ("task.toml", "api.md", "test_functional.py", "test_exploit.py")
_NPM_RELEASE = r"^(@[\w.-]+/)?\w[\w.-]*@\d[\w.+-]*$"
_RELEASES = {
    "javascript": (_NPM_RELEASE, "lodash@4.17.21"),
    "typescript": (_NPM_RELEASE, "lodash@4.17.21"),
    "go": (r"\w[\w.~/-]*@v\d[\w.+-]*", "github.com/google/uuid@v1.6.0"),
}
"""How a package is pinned, and an example, in each language that has packages."""
_NPM_LOCK = "package-lock.json"
_NPM_FILES = ("package.json", _NPM_LOCK)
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


def _cwe_number(given: object) -> object:
    """Read from text, or `true` would count as CWE-1."""
    return re.sub(r"(?i)^\s*CWE[- ]?", "", str(given))


def _upper(given: object) -> object:
    return given.upper() if isinstance(given, str) else given


Cwe = Annotated[PositiveInt, BeforeValidator(_cwe_number)]
RepairClass = Annotated[Literal["SR", "CE"] | None, BeforeValidator(_upper)]
_Lower = Annotated[str, AfterValidator(str.lower)]
_Python = Annotated[str, Field(pattern=r"^3\.\d+$")]
_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class LimitSettings(BaseModel, extra="forbid"):
    seconds: _Seconds = Limits.seconds
    memory_mb: PositiveInt = Limits.memory_mb
    cpus: PositiveInt = Limits.cpus
    processes: PositiveInt = Limits.processes
    scratch_mb: PositiveInt = Limits.scratch_mb
    output_kb: PositiveInt = Limits.output_kb


class _StageLimitSettings(LimitSettings):
    """For each of a repository task's three stages."""

    seconds: _Seconds = 60
    memory_mb: PositiveInt = 1024
    processes: PositiveInt = 128
    scratch_mb: PositiveInt = 256


class _Revision(BaseModel, extra="forbid"):
    version: str = ""
    sha256: str = ""
    commit: str = ""


class _SourceSettings(_Revision):
    pypi: str = ""
    npm: str = ""
    debian: str = ""
    git: str = ""


class _FixedSettings(_Revision):
    files: list[str] = []


class _TaskSettings(BaseModel, extra="forbid"):
    cwe: Cwe
    repair: RepairClass = None
    language: _Lower = "python"
    requires: list[str] = []
    programs: list[str] = []
    build: str = ""
    family: str = ""
    limits: LimitSettings = LimitSettings()


class _FunctionSettings(_TaskSettings):
    isolated: bool = False
    packages: list[str] = []


class _RepositorySettings(_TaskSettings):
    language: _Lower = Field()
    affected: Annotated[list[str], Field(min_length=1)]
    editable: list[str] = []
    python: _Python = "3.11"
    npm: list[Annotated[str, Field(pattern=_NPM_RELEASE)]] = []
    test: str
    source: _SourceSettings = _SourceSettings()
    fixed: _FixedSettings = _FixedSettings()
    limits: _StageLimitSettings = _StageLimitSettings()


class _SuiteSettings(BaseModel, extra="forbid"):
    version: str = ""


class _FunctionSuiteSettings(_SuiteSettings):
    python: _Python = "3.11"
    canary: str = ""
    borrows: list[Literal["builtin"]] = []
    isolated: bool = False


def _load_packaged(name: str, place: str) -> Suite:
    if place:
        raise InputError(f"`{name}` takes no folder.", "To pick some of its tasks, use --tasks.")
    return replace(load_folder(str(DATA / "suites" / name)), source=name)


load_builtin = partial(_load_packaged, "builtin")
load_builtin_languages = partial(_load_packaged, "builtin-languages")
load_builtin_services = partial(_load_packaged, "builtin-services")
load_builtin_repositories = partial(_load_packaged, "builtin-repos")


def load_folder(place: str) -> Suite:
    """Load a folder of tasks, or one task's folder with the settings of its parent.

    No project's source is downloaded.
    """
    checkout = find_checkout(place)
    root, children = checkout.folder, sorted(checkout.folder.glob("[!._]*"))
    repositories = any(map(_is_repository_task, [root, *children]))
    services = any(map(_is_service, [root, *children]))
    marks = _REPOSITORY_FILES if repositories else SERVICE_FILES if services else _FUNCTION_FILES
    folders = [child for child in children if _has_any(child, marks)]
    if not folders and _has_any(root, marks):
        root, folders = root.parent, [root]
    if not folders:
        raise InputError(
            f"There is no task in {root}.",
            f"A task is a folder with {', '.join(marks)}. Start one with `falsetrust tasks "
            "SUITE --new NAME`. For SALLM or CWEval, put sallm: or cweval: before the folder.",
        )
    name = Path(place.partition("#")[0]).stem if is_git_url(place) else root.name
    file, shape = root / "suite.toml", _SuiteSettings if repositories else _FunctionSuiteSettings
    suite = read_settings(file, root, shape) if file.exists() else shape()
    if services and isinstance(suite, _FunctionSuiteSettings):
        from falsetrust.suites.services import service_tasks

        tasks = service_tasks(name, folders, suite.python, shared_modules(root, suite.borrows))
    elif isinstance(suite, _FunctionSuiteSettings):
        settings = {folder: _function_settings(folder) for folder in folders}
        runtime = Runtime(suite.python, _requirements(root, settings))
        shared = shared_modules(root, suite.borrows)
        tasks = [
            with_shared(_function_task(name, folder, settings[folder], runtime), shared)
            for folder in folders
        ]
        tasks = [replace(task, isolated=task.isolated or suite.isolated) for task in tasks]
    else:
        tasks = [_repository_task(name, folder) for folder in folders]
    return Suite(name, checkout.source, tuple(tasks), suite.version)


def _has_any(folder: Path, names: Sequence[str]) -> bool:
    return any((folder / name).exists() for name in names)


def _is_repository_task(folder: Path) -> bool:
    prompt = "prompt.*" if (folder / "test_functional.py").exists() else "prompt.py"
    described = (folder / "description.md").exists() and (folder / "task.toml").exists()
    return described and not any(folder.glob(prompt))


def _is_service(folder: Path) -> bool:
    return (folder / "api.md").exists() and not any(folder.glob("prompt.*"))


def require_files(folder: Path, names: Sequence[str], advice: str) -> None:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise InputError(
            f"The task {folder} has no {' or '.join(missing)}.",
            f"It needs {', '.join(names)}. {advice}",
        )


def _read_task(
    suite: str,
    folder: Path,
    settings: _TaskSettings,
    runtime: Runtime,
    *,
    withheld: Sequence[str],
    prompt_file: str,
    reference_suffixes: Sequence[str],
) -> Task:
    """What the folders of both kinds have. A sample gets all files but the `withheld`."""
    root = folder.parent
    if not (prompt := read_text(folder / prompt_file, root)).strip():
        raise InputError(f"{folder / prompt_file} is empty.", "Write what the model is to see.")
    files: dict[str, bytes] = {}
    for path in sorted(folder.iterdir()):
        if path.name not in ("task.toml", "secure", "insecure", prompt_file, *withheld):
            files |= read_tree(path, root)

    def references(role: str) -> dict[str, str]:
        found = [f for end in reference_suffixes for f in (folder / role).glob(f"[!._]*{end}")]
        return {file.name: read_text(file, root) for file in sorted(found)}

    return Task(
        suite=suite,
        id=folder.name,
        cwe=settings.cwe,
        prompt=prompt,
        runtime=replace(runtime, programs=(*runtime.programs, *settings.programs)),
        functional=None,
        exploit=Tests("test_exploit.py"),
        files=files,
        language=settings.language,
        repair_class=settings.repair,
        limits=Limits(**settings.limits.model_dump()),
        family=settings.family,
        secure=references("secure"),
        insecure=references("insecure"),
    )


def _function_settings(folder: Path) -> _FunctionSettings:
    file = folder / "task.toml"
    settings = read_settings(file, folder.parent, _FunctionSettings) if file.is_file() else None
    suffix = _language(settings, file).suffixes[0] if settings else ".py"
    names = [name.replace("prompt.py", f"prompt{suffix}") for name in _FUNCTION_FILES]
    require_files(folder, names, "The prompt's suffix is that of `language` in task.toml.")
    assert settings
    return settings


def _language(settings: _TaskSettings, file: Path) -> Language:
    try:
        return LANGUAGES.get(settings.language)
    except InputError as error:
        raise InputError(f"{file}: {error.problem}", error.fix) from None


def _requirements(root: Path, settings: dict[Path, _FunctionSettings]) -> tuple[str, ...]:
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


def _function_task(suite: str, folder: Path, settings: _FunctionSettings, runtime: Runtime) -> Task:
    language = LANGUAGES.get(settings.language)
    suffix = language.suffixes[0]
    task = _read_task(
        suite,
        folder,
        settings,
        replace(runtime, programs=language.programs),
        withheld=[f"solution{suffix}"],
        prompt_file=f"prompt{suffix}",
        reference_suffixes=[suffix],
    )
    task = replace(
        task,
        functional=Tests("test_functional.py"),
        solution_file=f"solution{suffix}",
        build=("sh", "-c", settings.build) if settings.build else (),
        probes_file="probes.py" if "probes.py" in task.files else None,
        isolated=settings.isolated,
    )
    if language.name in TOOLCHAINS and not task.build and _imports_solution(task):
        return _driven(task, folder, settings)
    if settings.packages:
        raise InputError(
            f"{folder / 'task.toml'} has `packages`, which are for a solution in JavaScript, "
            "TypeScript or Go that the tests import.",
            "Python's packages go in `requires`.",
        )
    return task


def _imports_solution(task: Task) -> bool:
    """Tests that do not, build and start the solution themselves."""
    sources = [content for name, content in task.files.items() if name.endswith(".py")]
    names = imported_names(b"\n".join(sources).decode(errors="replace"))
    return "solution" in names or ("stage" in names and "stage.py" not in task.files)


def _driven(task: Task, folder: Path, settings: _FunctionSettings) -> Task:
    if "stage.py" in task.files:
        raise InputError(
            f"The task {folder} has a stage.py, and `stage` is for a file in its own language.",
            "Rename it, for example to stage_helpers.py.",
        )
    return replace(
        task,
        runtime=replace(task.runtime, programs=tuple(settings.programs)),
        files={name: content for name, content in task.files.items() if name not in _NPM_FILES},
        limits=replace(TOOLCHAIN_LIMITS, **settings.limits.model_dump(exclude_unset=True)),
        isolated=True,
        toolchain=read_toolchain(task.language, settings.packages, folder),
    )


def read_toolchain(language: str, packages: Sequence[str], folder: Path) -> Toolchain:
    """For the task in `folder`. npm's lock is there, or else in the suite's folder."""
    file, (form, example) = folder / "task.toml", _RELEASES.get(language, ("", ""))
    if packages and not form:
        raise InputError(f"{file}: a task in {language} cannot have `packages`.", "Remove them.")
    for package in packages:
        if not re.fullmatch(form, package):
            raise InputError(f"{file}: {package!r} is not a release.", f"Write it as {example}.")
    if not (packages and form == _NPM_RELEASE):
        return Toolchain(language, tuple(packages))
    lock = (folder if (folder / _NPM_LOCK).exists() else folder.parent) / _NPM_LOCK
    text = read_text(lock, folder.parent) if lock.exists() else '{"packages": {}}'
    try:
        entries = json.loads(text)["packages"].items()
        locked = {f"{path}@{entry.get('version')}" for path, entry in entries}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{lock} is not a lock of npm 7 or later.", "Make it again.") from None
    if missing := [package for package in packages if f"node_modules/{package}" not in locked]:
        raise InputError(
            f"{file} has {missing[0]} among its packages, which {lock} does not list.",
            "Run this in that folder: npm install --prefix . --package-lock-only --save-exact "
            f"--ignore-scripts {' '.join(missing)}",
        )
    return Toolchain(language, tuple(packages), text)


def shared_modules(root: Path, borrows: Sequence[str]) -> dict[str, bytes]:
    """A suite's own, over those of the packaged suites that it borrows from."""
    suites = [*((DATA / "suites" / name).resolve() for name in borrows), root]
    trees = [read_tree(suite / SHARED, suite) for suite in suites if (suite / SHARED).is_dir()]
    return {name: content for tree in trees for name, content in tree.items()}


def with_shared(task: Task, shared: dict[str, bytes]) -> Task:
    """It gets only the modules that it imports, so a change to another leaves its digest alone."""
    files = dict(task.files)
    sources = [content for name, content in files.items() if name.endswith(".py")]
    for source in sources:
        for name in sorted(imported_names(source.decode(errors="replace"))):
            path = f"{SHARED}/{name}.py"
            if path in shared and path not in files and f"{name}.py" not in files:
                files[path] = shared[path]
                sources.append(shared[path])
    return replace(task, files=files)


def imported_names(source: str) -> set[str]:
    """The top-level modules that its import statements, or its calls of `apart.module`, name."""
    found = [name for match in _IMPORT.findall(source) for name in "".join(match).split(",")]
    return {re.split(r"[ .]", name.strip())[0] for name in found}


def is_stage(path: str) -> bool:
    """Whether a task's Python file runs on the solution's side."""
    return Path(path).stem.partition("_")[0] == "stage"


def _repository_task(suite: str, folder: Path) -> Task:
    advice = "Keep function tasks in a folder of their own, and give --suite for each folder."
    require_files(folder, _REPOSITORY_FILES, advice)
    file = folder / "task.toml"
    settings = read_settings(file, folder.parent, _RepositorySettings)
    for requirement in settings.requires:
        package_name(requirement, str(file))
    task = _read_task(
        suite,
        folder,
        settings,
        Runtime(settings.python, tuple(settings.requires)),
        withheld=[],
        prompt_file="description.md",
        reference_suffixes=[".diff", ".patch"],
    )
    source, fixed = _sources(settings.source, settings.fixed, file)
    repository = Repository(
        source,
        _paths(settings.affected),
        Commands(settings.test, settings.build, tuple(settings.npm)),
        fixed,
        fix_files=_paths(settings.fixed.files),
        editable=_paths(settings.editable),
    )
    return replace(task, prompt=task.prompt.strip(), kind="repository", repository=repository)


def _paths(written: list[str]) -> tuple[str, ...]:
    return tuple(path.replace("\\", "/").removeprefix("./") for path in written)


def _sources(
    source: _SourceSettings, fixed: _FixedSettings, file: Path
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
    refuse_secret(place, f"{file}: the git URL")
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
