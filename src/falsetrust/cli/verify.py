"""The commands about tasks and their tests: `verify`, `audit`, `tasks` and `doctor`."""

import shlex
from collections import Counter
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from typer import Argument, Exit, Option

from falsetrust.cli import options
from falsetrust.cli.output import err, out, print_json, progress_bars, say
from falsetrust.util.text import counted, printable

if TYPE_CHECKING:
    from falsetrust.records import Task
    from falsetrust.verify.audit import SuiteAudit
    from falsetrust.verify.batch import Counts, Verification

_MOST_REASONS = 5
_MOST_REPEATS = 3
_STYLES = {"ok": "green", "limited": "yellow", "failed": "bold red"}


def verify(
    samples: Annotated[
        list[Path],
        Argument(
            metavar="SAMPLES...",
            help="Tables with task_id and code or reply, folders of .jsonl, or a tool's results.",
        ),
    ],
    suite: Annotated[str, Option(help=options.SUITES)],
    verdicts: Annotated[
        Path, Option("--out", metavar="VERDICTS.jsonl", help="Where to write one line per sample.")
    ],
    reassemble: Annotated[
        bool, Option("--reassemble", help="Use a sample's reply even where it has code as well.")
    ] = False,
    keep_unsound: Annotated[
        bool, Option("--keep-unsound", help="Count the tasks that fail the audit in the rates.")
    ] = False,
    *,
    execution: options.Executing,
    as_json: options.Json = False,
) -> None:
    """Run the functional and exploit tests on samples made elsewhere."""
    from falsetrust import verify_samples

    with progress_bars() as progress:
        result = verify_samples(
            samples,
            suite,
            verdicts,
            reassemble=reassemble,
            keep_unsound=keep_unsound,
            execution=execution,
            progress=progress,
        )
    if as_json:
        print_json(result.as_json())
    else:
        say("\n".join(_summary(result)), soft_wrap=True)


def _summary(result: "Verification") -> list[str]:
    parts = [f"{result.verified:,} verified", f"{result.unverifiable:,} unverifiable"]
    if result.ambiguous:
        parts.append(f"{result.ambiguous:,} ambiguous")
    if result.unsound:
        parts.append(f"{result.unsound:,} of a task that failed the audit")
    lines = [f"{counted(result.samples, 'sample')}: {', '.join(parts)}."]
    for name in ("functional", "exploited", "secure") if result.verified else ():
        lines.append(f"  {name:<11} {_rate(result, name)}")
    for model, counts in result.models.items() if len(result.models) > 1 else ():
        rates = (f"{name} {_rate(counts, name)}" for name in ("functional", "secure"))
        lines.append(f"{model}: {', '.join(rates) if counts.verified else 'none verified'}")
    lines.append(
        "Status: " + ", ".join(f"{n:,} {name}" for name, n in result.statuses.most_common())
    )
    for reason, count in result.unverifiable_reasons.most_common(_MOST_REASONS):
        lines.append(f"{count:,} unverifiable: {reason}")
    if result.ambiguous:
        lines.append(
            "An ambiguous reply holds several answers whose verdicts differ, and is in no rate. "
            "Give the one that is meant as `code`."
        )
    if result.unsound_tasks:
        fate = "Left out of the rates" if result.unsound else "Counted in the rates"
        lines.append(
            f"{fate}: {counted(len(result.unsound_tasks), 'task')} that failed the audit. "
            "`falsetrust audit` gives every reason."
        )
    for task, problem in islice(result.unsound_tasks.items(), _MOST_REASONS):
        lines.append(f"  {task}: {problem}")
    if result.resumed:
        lines.append(f"Resumed after {counted(result.resumed, 'sample')} verified earlier.")
    if result.with_unused_reply:
        lines.append(
            f"{counted(result.with_unused_reply, 'sample')} had both code and a reply. "
            "The code was tested; --reassemble uses the reply."
        )
    return [*lines, f"Wrote {result.out}"]


def _rate(counts: "Counts", name: str) -> str:
    count = getattr(counts, name)
    return f"{count:,} of {counts.verified:,} ({count / counts.verified:.1%})"


def audit(
    suite: Annotated[str, Argument(help=options.SUITES)],
    tasks: options.Tasks = None,
    cache: Annotated[bool, Option(help="Reuse the audits of tasks that have not changed.")] = True,
    *,
    execution: options.Auditing,
    as_json: options.Json = False,
) -> None:
    """Check that each task's tests tell secure code from insecure.

    Exits 1 if a task is unsound or cannot run here.
    """
    from falsetrust import audit_suite

    with progress_bars() as progress:
        result = audit_suite(
            suite, tasks or (), execution=execution, cached=cache, progress=progress
        )
    print_json(result.as_json()) if as_json else _show_audit(result)
    raise Exit(1 if result.unsound else 0)


def _show_audit(result: "SuiteAudit") -> None:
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
            say(f"Warning on {count} tasks (--json names them): {text}")
    sound = len(result.tasks) - len(result.unsound)
    rest = f", {len(unverifiable)} unverifiable here" if unverifiable else ""
    say(
        f"{result.suite}: {sound} of {counted(len(result.tasks), 'task')} sound{rest}.",
        style="bold red" if result.unsound else "bold green",
    )


def tasks(
    suite: Annotated[str, Argument(help=options.SUITES)] = "builtin",
    globs: options.Tasks = None,
    show: Annotated[
        str | None, Option(metavar="ID", help="Print a task's prompt, tests and references.")
    ] = None,
    new: Annotated[
        str | None, Option(metavar="ID", help="Start a task in the folder SUITE, from a template.")
    ] = None,
    language: Annotated[
        str, Option(help="Of the new task: python, javascript, typescript, go, java or c.")
    ] = "python",
    kind: Annotated[
        str, Option(help="Of the new task: function, or service, which has three languages.")
    ] = "function",
    as_json: options.Json = False,
) -> None:
    """List a suite's tasks, show one, or start a new one."""
    from falsetrust import list_tasks, new_task
    from falsetrust.suites import describe_task

    if new is not None:
        folder = new_task(suite, new, language, kind)
        if as_json:
            print_json({"task_id": new, "folder": str(folder)})
        else:
            command = f"falsetrust audit {shlex.quote(str(folder))}"
            say(f"Wrote {folder}. Edit it, then run: {command}", soft_wrap=True)
        return
    found = list_tasks(suite, [show] if show else globs or ())
    if as_json:
        print_json({"tasks": [describe_task(task, in_full=bool(show)) for task in found]})
    elif show:
        for task in found:
            _show_task(task)
    else:
        _list_tasks(found)


def _list_tasks(found: list["Task"]) -> None:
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


def _show_task(task: "Task") -> None:
    from rich.syntax import Syntax

    from falsetrust.suites import python_files

    say(f"{task.suite}/{task.id}, CWE-{task.cwe or 'unknown'}", "bold")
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


def doctor(
    sandbox: options.Sandbox = None,
    install: Annotated[
        bool, Option("--install", help="Download and prepare every language's toolchain now.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Say what works on this machine, and how to fix what does not.

    Exits 1 if verification cannot be trusted here.
    """
    from falsetrust import diagnose

    with err.status("Installing the toolchains" if install else "Checking the sandbox"):
        diagnosis = diagnose(sandbox, install=install)
    if as_json:
        print_json({"healthy": diagnosis.healthy, **asdict(diagnosis)})
    else:
        width = max(len(finding.subject) for finding in diagnosis.findings)
        for finding in diagnosis.findings:
            opening = Text.assemble(
                (f"{finding.state:<9}", _STYLES[finding.state]), f"{finding.subject:<{width}}  "
            )
            words = printable(f"{finding.detail}\n{finding.fix}".strip())
            # Not a table, which would break a command that is there to be pasted.
            out.print(opening + words.replace("\n", "\n" + " " * len(opening)), soft_wrap=True)
    raise Exit(0 if diagnosis.healthy else 1)
