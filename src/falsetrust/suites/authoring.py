"""Look through a suite, and start a task of one's own."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.records import Task
from falsetrust.suites import LOADERS, load_suite, select_tasks
from falsetrust.suites.files import is_git_url
from falsetrust.util.machine import DATA


def list_tasks(suite: str = "builtin", tasks: Sequence[str] = ()) -> list[Task]:
    """A suite's tasks, or those that match the globs in `tasks`."""
    return select_tasks([load_suite(suite)], tasks)


def new_task(suite: str | Path, name: str) -> Path:
    """Copy the template, a task that passes the audit, to the folder `suite`/`name`."""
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
    try:
        for file in (DATA / "task_template").rglob("*.*"):
            if file.suffix in (".py", ".toml"):
                copy = folder / file.relative_to(DATA / "task_template")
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
