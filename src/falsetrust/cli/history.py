"""`falsetrust history`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from falsetrust.cli import options
from falsetrust.cli.output import print_json, progress_bars, say
from falsetrust.util.text import counted

if TYPE_CHECKING:
    from falsetrust.history import History

_MOST_NAMED = 10


def history(
    repo: Annotated[Path, Argument(help="A clone with its whole history.")],
    fixes: Annotated[
        Path,
        Option(metavar="FILE", help="A list of commits, or OSV advisories in a file or a folder."),
    ],
    out: Annotated[
        Path, Option(metavar="CHANGES.jsonl", help="The table to write, or to add rows to.")
    ],
    ordinary: Annotated[int, Option(help="Ordinary changes for each vulnerable one.")] = 3,
    seed: Annotated[int, Option(help="For the draw of ordinary changes.")] = 42,
    as_json: options.Json = False,
) -> None:
    """Find the changes that brought a project's fixed flaws in, to fit a gate on."""
    from falsetrust import trace_history

    with progress_bars() as progress:
        result = trace_history(repo, fixes, out, ordinary=ordinary, seed=seed, progress=progress)
    if as_json:
        print_json(result.as_json())
    else:
        say("\n".join(_summary(result)), soft_wrap=True)


def _summary(result: "History") -> list[str]:
    lines = []
    for heading, names in {
        "Not in the repository": [f"{m['commit']} ({m['source']})" for m in result.missing],
        "Not traced": [f"{s['fix'][:12]}: {s['reason']}" for s in result.skipped],
        "Without a commit": result.without_commit,
        "Withdrawn": result.withdrawn,
    }.items():
        if names:
            lines += [f"{heading}: {len(names):,}", *(f"  {name}" for name in names[:_MOST_NAMED])]
        if len(names) > _MOST_NAMED:
            lines.append(f"  and {len(names) - _MOST_NAMED:,} more, which --json lists")
    if result.other_projects:
        lines.append(f"Advisories of other projects: {result.other_projects:,}")
    if result.shallow:
        lines.append("The clone is shallow, so older changes are hidden: `git fetch --unshallow`.")
    return [
        *lines,
        f"{counted(result.flaws, 'flaw')} with a fix, {counted(result.added, 'new row')}.",
        f"{result.out} holds {counted(result.vulnerable, 'vulnerable change')} in "
        f"{counted(result.clusters, 'cluster')}, {result.doubtful:,} doubtful, "
        f"{result.ordinary:,} ordinary, and {result.reversed:,} reversed from fixes.",
        "Blame can be wrong: read each row's `evidence`, and correct `vulnerable`.",
    ]
