"""Load tasks: the built-in ones, a user's folder, and other projects' benchmarks."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.records import Suite, Task
from falsetrust.suites.files import is_git_url
from falsetrust.suites.folder import load_folder
from falsetrust.util.registry import Registry, unknown_name

__all__ = ["LOADERS", "Loader", "load_suite", "select_tasks"]

Loader = Callable[[str], Suite]
"""Given what follows `NAME:` in a suite's spec, or "" where the spec is the name alone."""

LOADERS = Registry[Loader](
    "suite",
    "falsetrust.suites",
    {
        "builtin": "falsetrust.suites.folder:load_builtin",
        "builtin-repos": "falsetrust.suites.folder:load_builtin_repositories",
        "sallm": "falsetrust.suites.sallm:load_sallm",
        "cweval": "falsetrust.suites.cweval:load_cweval",
        "ase": "falsetrust.suites.ase:load_ase",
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
    for glob in globs:
        if not any(_matches(task, glob) for task in tasks):
            hint = unknown_name("task", re.sub(r"[*?]", "", glob), [task.id for task in tasks])
            raise InputError(f"No task matches {glob!r}.", hint.fix)
    return [task for task in tasks if not globs or any(_matches(task, glob) for glob in globs)]


def _matches(task: Task, glob: str) -> bool:
    return fnmatchcase(f"{task.suite}/{task.id}" if "/" in glob else task.id, glob)
