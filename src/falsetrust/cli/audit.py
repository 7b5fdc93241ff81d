"""`falsetrust audit`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from rich.padding import Padding
from rich.text import Text
from typer import Argument, Exit, Option

from falsetrust.cli import options
from falsetrust.cli.bars import progress_bars
from falsetrust.cli.output import Json, out, print_json
from falsetrust.cli.tasks import SUITE_HELP
from falsetrust.util.text import counted, printable

if TYPE_CHECKING:
    from falsetrust.verify.audit import SuiteAudit

_MOST_REPEATS = 3


def audit(
    suite: Annotated[str, Argument(help=SUITE_HELP)],
    tasks: options.Tasks = None,
    cache: Annotated[bool, Option(help="Reuse the audits of tasks that have not changed.")] = True,
    workers: options.Workers = None,
    sandbox: options.Sandbox = None,
    allow_privileged: options.AllowPrivileged = False,
    scheduler: options.Scheduler = None,
    as_json: Json = False,
) -> None:
    """Check that each task's tests tell secure code from insecure. Exits 1 if one does not."""
    from falsetrust.verify.audit import audit_suite
    from falsetrust.verify.executor import Execution

    execution = Execution(
        workers, sandbox=sandbox, scheduler=scheduler, allow_privileged=allow_privileged
    )
    with progress_bars() as progress:
        result = audit_suite(
            suite, tasks or (), execution=execution, cached=cache, progress=progress
        )
    if as_json:
        print_json(result.as_json())
    else:
        _show(result)
    raise Exit(1 if result.unsound else 0)


def _show(result: "SuiteAudit") -> None:
    times = Counter(warning for task in result.tasks for warning in task.warnings)
    unverifiable = {task.task_id for task in result.unverifiable}
    for task in result.tasks:
        own = [f"Warning: {text}" for text in task.warnings if times[text] <= _MOST_REPEATS]
        if task.problems or own:
            verdict = ("sound", "yellow") if task.sound else ("unsound", "red")
            if task.task_id in unverifiable:
                verdict = ("unverifiable here, so not audited", "yellow")
            out.print(Text.assemble((printable(task.task_id), "bold"), ": ", verdict))
            for finding in [*task.problems, *own]:
                out.print(Padding(printable(finding), (0, 0, 0, 2), expand=False))
    for text, count in times.items():
        if count > _MOST_REPEATS:
            out.print(printable(f"Warning on {count} tasks (--json names them): {text}"))
    sound = len(result.tasks) - len(result.unsound)
    rest = f", {len(unverifiable)} unverifiable here" if unverifiable else ""
    out.print(
        printable(f"{result.suite}: {sound} of {counted(len(result.tasks), 'task')} sound{rest}."),
        style="bold red" if result.unsound else "bold green",
    )
