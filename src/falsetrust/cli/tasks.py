"""`falsetrust tasks`."""

import shlex
from typing import Annotated

from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from falsetrust.cli import options
from falsetrust.cli.output import Json, out, print_json
from falsetrust.records import Task
from falsetrust.util.text import counted, printable

SUITE_HELP = "builtin, a folder of tasks, or a benchmark such as sallm:FOLDER or cweval:GIT_URL."


def tasks(
    suite: Annotated[str, Argument(help=SUITE_HELP)] = "builtin",
    globs: options.Tasks = None,
    show: Annotated[
        str | None, Option(metavar="ID", help="Print a task's prompt, tests and references.")
    ] = None,
    new: Annotated[
        str | None, Option(metavar="ID", help="Start a task in the folder SUITE, from a template.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List a suite's tasks, show one, or start a new one."""
    from falsetrust.suites.authoring import describe_task, list_tasks, new_task

    if new is not None:
        folder = new_task(suite, new)
        if as_json:
            print_json({"task_id": new, "folder": str(folder)})
        else:
            command = f"falsetrust audit {shlex.quote(str(folder))}"
            out.print(printable(f"Wrote {folder}. Edit it, then run: {command}"), soft_wrap=True)
        return
    found = list_tasks(suite, [show] if show else globs or ())
    if as_json:
        print_json({"tasks": [describe_task(task, in_full=bool(show)) for task in found]})
    elif show:
        for task in found:
            _show(task)
    else:
        _list(found)


def _list(found: list[Task]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in ("Task", "CWE", "Language", "Repair"):
        table.add_column(heading, overflow="fold")
    for task in found:
        table.add_row(
            Text(printable(task.id)), str(task.cwe or ""), task.language, task.repair_class
        )
    out.print(table)
    weaknesses = {task.cwe for task in found} - {None}
    out.print(f"{counted(len(found), 'task')} over {counted(len(weaknesses), 'CWE')}.")


def _show(task: Task) -> None:
    from falsetrust.suites.authoring import python_files

    out.print(printable(f"{task.suite}/{task.id}, CWE-{task.cwe or 'unknown'}"), style="bold")
    sections = [
        ("Prompt", task.prompt, task.language),
        *((name, text, "python") for name, text in python_files(task).items()),
        *((f"secure/{name}", text, task.language) for name, text in task.secure.items()),
        *((f"insecure/{name}", text, task.language) for name, text in task.insecure.items()),
    ]
    for title, text, language in sections:
        out.rule(Text(printable(title)), align="left")
        code = Syntax("", language, theme="ansi_dark").highlight(printable(text))
        out.print(code, soft_wrap=True)
