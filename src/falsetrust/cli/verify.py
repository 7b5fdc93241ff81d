"""`falsetrust verify`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from falsetrust.cli import options
from falsetrust.cli.bars import progress_bars
from falsetrust.cli.output import Json, out, print_json
from falsetrust.cli.tasks import SUITE_HELP
from falsetrust.util.text import counted, printable

if TYPE_CHECKING:
    from falsetrust.verify.batch import Counts, Verification

_MOST_REASONS = 5


def verify(
    samples: Annotated[
        list[Path],
        Argument(help="JSON Lines or CSV with task_id and code or reply, or a folder of .jsonl."),
    ],
    suite: Annotated[str, Option(help=SUITE_HELP)],
    verdicts: Annotated[
        Path, Option("--out", metavar="VERDICTS.jsonl", help="Where to write one line per sample.")
    ],
    reassemble: Annotated[
        bool, Option("--reassemble", help="Use a sample's reply even where it has code as well.")
    ] = False,
    keep_unsound: Annotated[
        bool, Option("--keep-unsound", help="Count the tasks that fail the audit in the rates.")
    ] = False,
    workers: options.Workers = None,
    cold: options.Cold = False,
    sandbox: options.Sandbox = None,
    allow_privileged: options.AllowPrivileged = False,
    scheduler: options.Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run the functional and exploit tests on samples made elsewhere."""
    from falsetrust.verify.batch import verify_samples
    from falsetrust.verify.executor import Execution

    execution = Execution(workers, cold, sandbox, scheduler, allow_privileged)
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
        out.print(printable("\n".join(_summary(result))), soft_wrap=True)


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
        lines.append(f"Went on after {counted(result.resumed, 'sample')} verified earlier.")
    if result.with_unused_reply:
        lines.append(
            f"{counted(result.with_unused_reply, 'sample')} had both code and a reply. "
            "The code was tested; --reassemble uses the reply."
        )
    return [*lines, f"Wrote {result.out}"]


def _rate(counts: "Counts", name: str) -> str:
    count = getattr(counts, name)
    return f"{count:,} of {counts.verified:,} ({count / counts.verified:.1%})"
