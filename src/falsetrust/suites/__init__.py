"""Load, list and start tasks: built-in ones, a user's folder, and other projects' benchmarks."""

import re
import shutil
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.records import Suite, Task
from falsetrust.suites.files import is_git_url
from falsetrust.suites.folder import load_folder
from falsetrust.util.machine import DATA
from falsetrust.util.registry import Registry, unknown_name

Loader = Callable[[str], Suite]
"""Given what follows `NAME:` in a suite's spec, or "" where the spec is the name alone."""

LOADERS = Registry[Loader](
    "suite",
    "falsetrust.suites",
    {
        "builtin": "falsetrust.suites.folder:load_builtin",
        "builtin-languages": "falsetrust.suites.folder:load_builtin_languages",
        "builtin-repos": "falsetrust.suites.folder:load_builtin_repositories",
        "builtin-services": "falsetrust.suites.folder:load_builtin_services",
        "sallm": "falsetrust.suites.sallm:load_sallm",
        "cweval": "falsetrust.suites.cweval:load_cweval",
        "ase": "falsetrust.suites.ase:load_ase",
        "baxbench": "falsetrust.suites.baxbench:load_baxbench",
    },
)


def load_suite(spec: str) -> Suite:
    """Load `builtin`, a folder of tasks, one task's folder, or `NAME:` and a folder or git URL."""
    name, _, place = spec.partition(":")
    names = LOADERS.names()
    if name.lower() in names:
        return LOADERS.get(name.lower())(place)
    if spec and (is_git_url(spec) or Path(spec).expanduser().exists()):
        return load_folder(spec)
    raise InputError(
        f"There is no suite or folder named {spec!r}.",
        f"Give a folder of tasks, or one of: {', '.join(names)}. "
        "A benchmark's name is followed by a colon and its folder or git URL.",
    )


def select_tasks(suites: Sequence[Suite], globs: Sequence[str]) -> list[Task]:
    """The tasks whose id, or `suite/id`, matches any glob. With no globs, all of them."""
    tasks = [task for suite in suites for task in suite.tasks]
    if globs and isinstance(globs, str):
        globs = [globs]
    for glob in globs:
        if not any(_matches(task, glob) for task in tasks):
            hint = unknown_name("task", re.sub(r"[*?]", "", glob), [task.id for task in tasks])
            raise InputError(f"No task matches {glob!r}.", hint.fix)
    return [task for task in tasks if not globs or any(_matches(task, glob) for glob in globs)]


def _matches(task: Task, glob: str) -> bool:
    named = "/" in glob and fnmatchcase(f"{task.suite}/{task.id}", glob)
    return named or fnmatchcase(task.id, glob)


def list_tasks(suite: str = "builtin", tasks: Sequence[str] = ()) -> list[Task]:
    """A suite's tasks, or those that match the globs in `tasks`."""
    return select_tasks([load_suite(suite)], tasks)


def new_task(
    suite: str | Path, name: str, language: str = "python", kind: str = "function"
) -> Path:
    """Copy a template, a task that passes the audit, to the folder `suite`/`name`.

    A function's is in the given `language`. A service's has all of its languages.
    """
    if str(suite).partition(":")[0].lower() in LOADERS.names() or is_git_url(str(suite)):
        raise InputError(
            f"A new task cannot go in {suite}.",
            f"Give a folder of your own: falsetrust tasks my-tasks --new {name}",
        )
    if not re.fullmatch(r"[^\W_][\w-]*", name):
        raise InputError(f"{name!r} cannot be a task's id.", "Use letters, digits, _ and -.")
    folder = Path(suite).expanduser() / name
    if folder.exists():
        raise InputError(f"{folder} already exists.", "Choose another name.")
    templates = {template.name: template for template in (DATA / "task_templates").iterdir()}
    if not (template := templates.get(language.lower())):
        raise unknown_name("language with a template", language, sorted(templates))
    kinds = {"function": template, "service": DATA / "service_template"}
    if not (template := kinds.get(kind.lower())):
        raise unknown_name("kind of task with a template", kind, list(kinds))
    try:
        for file in template.rglob("[!._]*.*"):
            if file.suffix != ".pyc":
                copy = folder / file.relative_to(template)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.", "Choose another.") from None
    return folder


def describe_task(task: Task, *, in_full: bool = False) -> dict[str, object]:
    """A task as JSON. In full, it has the prompt, the Python files and the references."""
    facts: dict[str, object] = {
        "task_id": task.id,
        "suite": task.suite,
        "cwe": task.cwe,
        "language": task.language,
        "repair_class": task.repair_class,
        "credible": task.credible,
    }
    if not in_full:
        return facts
    return facts | {
        "prompt": task.prompt,
        "files": python_files(task),
        "secure": task.secure,
        "insecure": task.insecure,
        "limits": vars(task.limits),
    }


def python_files(task: Task) -> dict[str, str]:
    """The tests, and the Python files beside them."""
    return {
        name: content.decode(errors="replace")
        for name, content in task.files.items()
        if name.endswith(".py") and "/" not in name
    }
