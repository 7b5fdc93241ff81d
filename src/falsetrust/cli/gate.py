"""`gate` fits a review gate on a run, and `check` applies it to a user's files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich import box
from rich.table import Column, Table
from rich.text import Text
from typer import Argument, Exit, Option

from falsetrust.cli import options
from falsetrust.cli.output import out, print_json, progress_bars, say
from falsetrust.util.text import counted, cut, dollars, percent, printable

if TYPE_CHECKING:
    from falsetrust.gate import Finding, Gate, Review

_LONGEST_REASON = 400


def gate(
    run: Annotated[Path, Argument(help="A folder that `falsetrust run` wrote.")],
    risk: Annotated[float, Option(help="The share of accepted code that may be not secure.")] = 0.1,
    delta: Annotated[float, Option(help="The probability that the guarantee fails.")] = 0.1,
    file: Annotated[
        Path | None,
        Option(
            "--out", metavar="GATE.json", show_default="RUN/gate.json", help="Where to write it."
        ),
    ] = None,
    functional_only: Annotated[
        bool, Option("--functional-only", help="Fit on code that passed its functional tests.")
    ] = False,
    signal: Annotated[
        list[str] | None,
        Option(
            help="A signal that needs only the code. Repeat for more.",
            show_default="verbalized_secure, and p_true if the run could read it",
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="PROVIDER:NAME", help="The model to ask.", show_default="the run's"),
    ] = None,
    confidence_tokens: Annotated[
        int | None, Option(min=1, help="Token limit for one answer.", show_default="the run's")
    ] = None,
    *,
    calls: options.Calls,
    as_json: options.Json = False,
) -> None:
    """Turn a run into a rule that accepts code at a stated risk, and refers the rest.

    Exits 1 if no threshold can be certified.
    """
    from falsetrust import fit_gate

    file = file or run / "gate.json"
    with progress_bars() as progress:
        fitted = fit_gate(
            run,
            file,
            risk=risk,
            delta=delta,
            functional_only=functional_only,
            signals=signal or (),
            model=model,
            confidence_tokens=confidence_tokens,
            progress=progress,
            **calls,
        )
    if as_json:
        print_json({"certified": fitted.certified, "out": str(file), **fitted.as_json()})
    else:
        _show_gate(fitted, file)
    raise Exit(0 if fitted.certified else 1)


def _show_gate(gate: "Gate", file: Path) -> None:
    from falsetrust.gate import promise_of

    evidence = gate.evidence
    level = f"risk {gate.risk:g} and delta {gate.delta:g}"
    if gate.threshold is None:
        say(f"No threshold can be certified at {level}.", "bold yellow")
        say(_way_forward(gate))
    else:
        say(f"Certified at {level}: accept from {gate.threshold:.3f} up.", "bold green")
    say(promise_of(gate))
    say(
        f"\nFitted on {counted(evidence.fitting_samples, 'sample')} of "
        f"{counted(evidence.fitting_tasks, 'task')}, with {', '.join(gate.questions.signals)}"
        f"{gate.model and f' from {gate.model}'}. "
        f"On {counted(evidence.certifying_samples, 'sample')} of "
        f"{counted(evidence.certifying_tasks, 'other task')}:"
    )
    figures = [Column(title, justify="right") for title in ("Accepted", "Not secure, of those")]
    table = Table("Rule", *figures, box=box.SIMPLE)
    for rule in evidence.rules:
        shares = (rule.share, rule.accepted), (rule.observed_risk, rule.not_secure)
        table.add_row(
            rule.rule, *("n/a" if s is None else f"{percent(s)} ({n:,})" for s, n in shares)
        )
    out.print(table)
    for title, counts in (("Left out", evidence.left_out), ("Always referred", evidence.referred)):
        for reason, count in counts.items():
            say(f"{title}: {counted(count, 'sample')} ({reason}).")
    say(f"The gate is in {file}", soft_wrap=True)


def _way_forward(gate: "Gate") -> str:
    from falsetrust.stats import tasks_needed

    evidence = gate.evidence
    lowest = "These tasks would certify no risk below 1."
    if evidence.lowest_risk:
        lowest = f"The lowest risk that these tasks would certify is {evidence.lowest_risk:g}."
    if evidence.more_tasks:
        more = counted(evidence.more_tasks, "more task")
        return f"{lowest} Risk {gate.risk:g} needs about {more} like them."
    if evidence.test:
        return f"{lowest} They give no sign that more tasks would certify {gate.risk:g}."
    least = 2 * tasks_needed(gate.risk, gate.delta)
    return (
        f"There are too few tasks to fit on some and certify on others. It takes {least} or more."
    )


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
    allow_signal: Annotated[
        list[str] | None,
        Option(metavar="NAME:TEXT", help="Let the gate load the rules or model that it names."),
    ] = None,
    *,
    calls: options.Calls,
    as_json: options.Json = False,
) -> None:
    """List your functions from the riskiest, and say which need review. It never runs them.

    Exits 1 if anything needs review.
    """
    from falsetrust import check_code
    from falsetrust.gate import revision_to_check

    with progress_bars() as progress:
        review = check_code(
            paths,
            gate,
            diff=revision_to_check() if pre_commit and diff is None else diff,
            exclude=exclude or (),
            tracked_only=tracked_only,
            sarif=sarif,
            model=model,
            allow_signals=allow_signal or (),
            progress=progress,
            **calls,
        )
    print_json(review.as_json()) if as_json else _show_review(review)
    raise Exit(int(review.needs_review))


def _show_review(review: "Review") -> None:
    if not review.findings:
        out.print("There is nothing to judge or review.")
        return
    out.print("Decision  Prob.  Place", style="dim")
    for finding in review.findings:
        _show_finding(finding)
    referred = len(review.referred)
    accepted = counted(len(review.findings) - referred, "function")
    paid = f" New calls cost {dollars(review.cost)}." if review.cost else ""
    out.print(f"\n{counted(referred, 'place')} to review, {accepted} accepted.{paid}", style="bold")
    out.print(review.promise)


def _show_finding(finding: "Finding") -> None:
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
