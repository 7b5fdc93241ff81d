"""`falsetrust harden`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from falsetrust.cli import options
from falsetrust.cli.output import print_json, progress_bars, say
from falsetrust.util.text import counted, dollars

if TYPE_CHECKING:
    from falsetrust.harden import Hardening


def harden(
    suite: Annotated[str, Argument(help=options.SUITES)],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to write the proposals.")],
    tasks: options.Tasks = None,
    samples: Annotated[
        Path | None, Option("--from", metavar="SAMPLES", help="Have --model attack these samples.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="PROVIDER:NAME", help="Who writes the exploit tests.")
    ] = None,
    *,
    calls: options.Calls,
    execution: options.Auditing,
    as_json: options.Json = False,
) -> None:
    """Find flawed code that a suite's tests would call secure.

    Exits 1 if there is any to read.
    """
    from falsetrust import harden_suite

    with progress_bars() as progress:
        result = harden_suite(
            suite,
            out,
            tasks or (),
            samples=samples,
            model=model,
            execution=execution,
            progress=progress,
            **calls,
        )
    if as_json:
        print_json(result.as_json())
    else:
        say("\n".join(_summary(result)), soft_wrap=True)
    raise Exit(int(result.has_proposals))


def _summary(result: "Hardening") -> list[str]:
    lines = [f"Skipped {task}: {reason}" for task, reason in result.skipped.items()]
    tasks = counted(result.tasks, "task")
    if review := result.review:
        lines += [f"{flaw.task_id}: flaw-{flaw.id}" for flaw in review.flaws]
        lines.append(
            f"{counted(review.samples, 'secure sample')} of {tasks} reviewed: "
            f"{counted(len(review.flaws), 'flaw')} proven."
        )
        lines += [f"  {count:,}: {reason}" for reason, count in review.without_flaw.items()]
        lines += [f"New calls cost {dollars(review.cost)}."] if review.cost else []
    else:
        lines += [f"{s.file}: {s.reference}:{s.line} {s.change}" for s in result.survivors]
        lines.append(
            f"{counted(result.mutants, 'mutant')} of {tasks}, of which {result.working:,} work: "
            f"{result.caught:,} caught, {result.harmless:,} known to be harmless, "
            f"{len(result.survivors):,} to read."
        )
        if result.unverifiable:
            lines.append(f"{counted(result.unverifiable, 'mutant')} could not be verified.")
    return lines + [f"The proposals are in {result.out}"] * result.has_proposals
