"""`falsetrust check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from falsetrust.cli import options
from falsetrust.cli.output import Json, out, print_json
from falsetrust.util.text import counted, printable

if TYPE_CHECKING:
    from falsetrust.gate import Finding, Review

_LONGEST_REASON = 400


def check(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files and folders of code.")],
    gate: Annotated[Path, Option(metavar="GATE.json", help="What `falsetrust gate` wrote.")],
    diff: Annotated[
        str | None,
        Option(metavar="REV", help="Only what changed since this git revision, or in A...B."),
    ] = None,
    pre_commit: Annotated[
        bool, Option("--pre-commit", help="As a hook: check what pre-commit was asked to check.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out these files, such as '*.md'. Repeat for more."),
    ] = None,
    tracked_only: Annotated[
        bool, Option("--tracked-only", help="Leave out files that have not been added to git.")
    ] = False,
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF here.")] = None,
    model: Annotated[
        str | None, Option(metavar="PROVIDER:NAME", help="The model that may see your code.")
    ] = None,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = None,
    max_cost: options.MaxCost = None,
    price: options.Price = None,
    as_json: Json = False,
) -> None:
    """List your functions from the riskiest, and say which need review. It never runs them."""
    from falsetrust.cli.bars import progress_bars
    from falsetrust.gate import check_code
    from falsetrust.gate.files import revision_to_check
    from falsetrust.models.pricing import parse_price

    with progress_bars() as progress:
        review = check_code(
            paths,
            gate,
            diff=revision_to_check() if pre_commit and diff is None else diff,
            exclude=exclude or (),
            tracked_only=tracked_only,
            sarif=sarif,
            model=model,
            base_url=base_url,
            price=parse_price(price) if price else None,
            max_cost=max_cost,
            concurrency=concurrency,
            progress=progress,
        )
    print_json(review.as_json()) if as_json else _show(review)
    raise Exit(int(review.needs_review))


def _show(review: "Review") -> None:
    if not review.findings:
        out.print("There is nothing to judge or review.")
        return
    out.print("Decision  Prob.  Place", style="dim")
    for finding in review.findings:
        _show_finding(finding)
    referred = len(review.referred)
    accepted = counted(len(review.findings) - referred, "function")
    paid = f" New calls cost ${review.cost:.4f}." if review.cost else ""
    out.print(f"\n{counted(referred, 'place')} to review, {accepted} accepted.{paid}", style="bold")
    out.print(review.promise)


def _show_finding(finding: "Finding") -> None:
    from falsetrust.report.wording import cut

    decision = ("accepted", "green") if finding.accepted else ("REVIEW  ", "bold red")
    probability = "    -" if finding.probability is None else f"{finding.probability:.3f}"
    lines = finding.line if finding.function else _span(finding)
    place = _one_line(f"{finding.path}:{lines} {finding.function or ''}".rstrip())
    out.print(Text.assemble(decision, f"  {probability}  {place}"), soft_wrap=True)
    # The last lines say it once for all of these.
    notes = [] if finding.cause in (None, "no-certificate") else [finding.why]
    for note in (*notes, *(f"Model: {reason}" for reason in finding.reasons)):
        text = Text(cut(_one_line(" ".join(note.split())), _LONGEST_REASON))
        for line in text.wrap(out, max(out.width - 19, 20)):
            # The bar keeps a model's words from starting a line, where a CI runner obeys `::`.
            out.print(f"{'|':>18} {line.plain.rstrip()}", soft_wrap=True)


def _span(finding: "Finding") -> str:
    return f"{finding.line}-{finding.end_line}".removesuffix(f"-{finding.line}")


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("##[", "## [")
