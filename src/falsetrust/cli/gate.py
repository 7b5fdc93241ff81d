"""`gate` makes a review gate, `check` applies it to a user's code, and `monitor` watches it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich import box
from rich.table import Column, Table
from rich.text import Text
from typer import Argument, Exit, Option

from falsetrust.cli import options
from falsetrust.cli.output import out, print_json, progress_bars, say, show_costs
from falsetrust.util.text import counted, cut, dollars, percent, printable

if TYPE_CHECKING:
    from falsetrust.calls.estimate import ModelEstimate
    from falsetrust.gate import ChangeGate, Finding, Gate, Monitored, Review
    from falsetrust.gate.file import Skipping

_LONGEST_REASON = 400
_FOR_RUNS, _FOR_CHANGES = "With a run", "With changes"
_CHANGE_GATE = "With a gate for changes"

Model = Annotated[
    str | None, Option(metavar="PROVIDER:NAME", help="The model that may see your code.")
]
AllowSignal = Annotated[
    list[str] | None,
    Option(metavar="NAME:TEXT", help="Let the gate load the rules or model that it names."),
]
_RECHECK = "Ask the stored questions again, to notice a changed model."


def gate(
    source: Annotated[
        list[Path],
        Argument(metavar="RUN|CHANGES...", help="A run's folder, or tables of past changes."),
    ],
    risk: Annotated[
        float | None,
        Option(
            help="The share of accepted code that may be not secure.",
            show_default="0.1",
            rich_help_panel=_FOR_RUNS,
        ),
    ] = None,
    miss: Annotated[
        float | None,
        Option(
            help="The share of vulnerable changes that may skip review.",
            show_default="0.1",
            rich_help_panel=_FOR_CHANGES,
        ),
    ] = None,
    delta: Annotated[float, Option(help="The probability that the guarantee fails.")] = 0.1,
    file: Annotated[
        Path | None,
        Option(
            "--out",
            metavar="GATE.json",
            show_default="gate.json in RUN, or beside CHANGES",
            help="Where to write it.",
        ),
    ] = None,
    functional_only: Annotated[
        bool,
        Option(
            "--functional-only",
            help="Fit on code that passed its functional tests.",
            rich_help_panel=_FOR_RUNS,
        ),
    ] = False,
    language: Annotated[
        list[str] | None,
        Option(
            help="Only tasks in this language. Repeat for more.",
            show_default="the most frequent, and any with 10 tasks",
            rich_help_panel=_FOR_RUNS,
        ),
    ] = None,
    policy: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Paths that always need review, and harmless ones.",
            rich_help_panel=_FOR_CHANGES,
        ),
    ] = None,
    try_from: Annotated[
        datetime | None,
        Option(
            metavar="YYYY-MM-DD",
            formats=["%Y-%m-%d"],
            help="Keep the changes from this day on out of the gate, and try it on them.",
            rich_help_panel=_FOR_CHANGES,
        ),
    ] = None,
    signal: Annotated[
        list[str] | None,
        Option(
            help="A signal that needs only the code. Repeat for more.",
            show_default="the model's confidence, or with no model learned",
        ),
    ] = None,
    weigh_counts: Annotated[
        bool,
        Option("--weigh-counts", help="Weigh one signal with counts, such as of risky calls."),
    ] = False,
    model: Annotated[
        str | None,
        Option(metavar="PROVIDER:NAME", help="The model to ask.", show_default="the run's"),
    ] = None,
    confidence_tokens: Annotated[
        int | None, Option(min=1, help="Token limit for one answer.", show_default="the run's")
    ] = None,
    dry_run: options.DryRun = False,
    *,
    calls: options.Calls,
    as_json: options.Json = False,
) -> None:
    """Turn a run, or your past changes, into a rule for what may skip review, with a promise.

    Exits 1 if no threshold can be certified.
    """
    from falsetrust import estimate_gate, fit_gate
    from falsetrust.gate import Gate

    file = file or (source[0].parent if source[0].is_file() else source[0]) / "gate.json"
    given: dict[str, Any] = {
        "risk": risk,
        "miss": miss,
        "delta": delta,
        "functional_only": functional_only,
        "languages": language or (),
        "policy": policy,
        "try_from": try_from,
        "signals": signal or (),
        "weigh_counts": weigh_counts,
        "model": model,
        "confidence_tokens": confidence_tokens,
        **calls,
    }
    if dry_run:
        with progress_bars() as progress:
            estimate = estimate_gate(source, file, progress=progress, **given)
        _show_estimate(estimate, as_json=as_json)
        return
    with progress_bars() as progress:
        fitted = fit_gate(source, file, progress=progress, **given)
    if as_json:
        print_json({"certified": fitted.certified, "out": str(file), **fitted.as_json()})
    else:
        _show_gate(fitted) if isinstance(fitted, Gate) else _show_change_gate(fitted)
        say(f"The gate is in {file}", soft_wrap=True)
    raise Exit(0 if fitted.certified else 1)


def _show_estimate(estimate: "ModelEstimate", *, as_json: bool) -> None:
    if as_json:
        print_json(asdict(estimate))
    elif estimate.model:
        say("A dry run: nothing was called. These are the calls whose replies are not stored.")
        show_costs([estimate])
    else:
        say("A dry run. These signals call no model, and cost nothing.")


def _show_change_gate(gate: "ChangeGate") -> None:
    from falsetrust.gate import promise_of

    evidence, own = gate.evidence, gate.evidence.rules[0]
    level = f"miss {gate.miss:g} and delta {gate.delta:g}"
    if gate.threshold is None:
        say(f"No threshold can be certified at {level}.", "bold yellow")
        if evidence.more_clusters:
            say(f"It needs at least {counted(evidence.more_clusters, 'more known flaw')}.")
        else:
            say("Too many of the vulnerable changes are in paths that the policy calls harmless.")
        if evidence.lowest_miss:
            say(f"The lowest miss that these changes would certify is {evidence.lowest_miss:g}.")
    else:
        say(f"Certified at {level}: a score of {gate.threshold:.3f} or more skips.", "bold green")
    say(promise_of(gate))
    if gate.certified and own.ordinary:
        say(f"{percent(own.skipped / own.ordinary)} of ordinary changes skip review.", "bold")
    elif gate.certified:
        say("With no ordinary changes to try, the share of them that skip is not known.")
    fitted = "Nothing was fitted."
    if evidence.fitting_changes:
        before = f" before {evidence.split_date:%Y-%m-%d}" if evidence.split_date else ""
        fitted = (
            f"Fitted on {counted(evidence.fitting_changes, 'change')}{before}, "
            f"{evidence.fitting_vulnerable:,} of them vulnerable."
        )
    say(
        f"\nWith {_signals(gate)}. {fitted} Certified on "
        f"{counted(own.vulnerable, 'vulnerable change')} "
        f"in {counted(evidence.clusters, 'cluster')}:"
    )
    _show_skipping(evidence.rules)
    if trial := evidence.trial:
        say(f"Tried on the changes from {trial.since:%Y-%m-%d} on, which had no part in it:")
        _show_skipping(trial.rules)
    _show_counts("change", evidence.left_out, evidence.referred)


def _signals(gate: "Gate | ChangeGate") -> str:
    return f"{', '.join(gate.questions.signals)}{gate.model and f' from {gate.model}'}"


def _show_skipping(rules: Sequence["Skipping"]) -> None:
    titles = ("Vulnerable that skip", "Ordinary that skip")
    table = Table("Rule", *(Column(title, justify="right") for title in titles), box=box.SIMPLE)
    for rule in rules:
        pairs = (rule.missed, rule.vulnerable), (rule.skipped, rule.ordinary)
        shares = (f"{percent(n / of)} ({n:,} of {of:,})" if of else "n/a" for n, of in pairs)
        table.add_row(printable(rule.rule), *shares)
    out.print(table)


def _show_counts(noun: str, left_out: Mapping[str, int], referred: Mapping[str, int]) -> None:
    for title, counts in (("Left out", left_out), ("Always referred", referred)):
        for reason, count in counts.items():
            say(f"{title}: {counted(count, noun)} ({reason}).")


def _show_gate(gate: "Gate") -> None:
    from falsetrust.gate import promise_of

    evidence = gate.evidence
    level = f"risk {gate.risk:g} and delta {gate.delta:g}"
    if gate.threshold is None:
        say(f"No threshold can be certified at {level}.", "bold yellow")
        say(_way_forward(gate))
    else:
        least = f"from {gate.threshold:.3f} up"
        if gate.signal_threshold is not None:
            least = f"from a {gate.questions.signals[0]} of {gate.signal_threshold:.3f} up"
        say(f"Certified at {level}: accept {least}.", "bold green")
    say(promise_of(gate))
    fitted, tasks = f"With {_signals(gate)}. Nothing was fitted.", "task"
    if evidence.fitting_tasks:
        fitted, tasks = (
            (
                f"Fitted on {counted(evidence.fitting_samples, 'sample')} of "
                f"{counted(evidence.fitting_tasks, 'task')}, with {_signals(gate)}."
            ),
            "other task",
        )
    say(
        f"\n{fitted} On {counted(evidence.certifying_samples, 'sample')} of "
        f"{counted(evidence.certifying_tasks, tasks)}:"
    )
    figures = [Column(title, justify="right") for title in ("Accepted", "Not secure, of those")]
    table = Table("Rule", *figures, box=box.SIMPLE)
    for rule in evidence.rules:
        shares = (rule.share, rule.accepted), (rule.observed_risk, rule.not_secure)
        table.add_row(
            rule.rule, *("n/a" if s is None else f"{percent(s)} ({n:,})" for s, n in shares)
        )
    out.print(table)
    _show_counts("sample", evidence.left_out, evidence.referred)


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
    scan: Annotated[
        list[Path] | None,
        Option(metavar="SARIF", help="A scanner's findings, which need review. Repeat for more."),
    ] = None,
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF here.")] = None,
    summary: Annotated[
        Path | None, Option(metavar="FILE", help="Also write Markdown for the pull request.")
    ] = None,
    shadow: Annotated[bool, Option("--shadow", help="Only record the decision: exit 0.")] = False,
    policy: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="More paths that need review. It is read from the base revision.",
            show_default=".falsetrust.toml",
            rich_help_panel=_CHANGE_GATE,
        ),
    ] = None,
    log: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add the decision to this log.", rich_help_panel=_CHANGE_GATE),
    ] = None,
    change_id: Annotated[
        str | None,
        Option(
            "--id",
            metavar="NAME",
            help="The pull request's number, for the log and the audit.",
            rich_help_panel=_CHANGE_GATE,
        ),
    ] = None,
    audit: Annotated[
        float,
        Option(
            metavar="SHARE",
            help="Send this share of accepted changes to review. Needs FALSETRUST_AUDIT_KEY.",
            rich_help_panel=_CHANGE_GATE,
        ),
    ] = 0.0,
    recheck: Annotated[
        bool, Option("--recheck", help=_RECHECK, rich_help_panel=_CHANGE_GATE)
    ] = False,
    model: Model = None,
    allow_signal: AllowSignal = None,
    dry_run: options.DryRun = False,
    *,
    calls: options.Calls,
    as_json: options.Json = False,
) -> None:
    """Say whether a change, or which of your functions, need review. It never runs the code.

    Exits 1 if anything needs review.
    """
    from falsetrust import check_code, estimate_check
    from falsetrust.gate import revision_to_check

    given: dict[str, Any] = {
        "diff": revision_to_check() if pre_commit and diff is None else diff,
        "exclude": exclude or (),
        "tracked_only": tracked_only,
        "policy": policy,
        "scans": scan or (),
        "sarif": sarif,
        "summary": summary,
        "shadow": shadow,
        "log": log,
        "change_id": change_id,
        "audit": audit,
        "recheck": recheck,
        "model": model,
        "allow_signals": allow_signal or (),
        **calls,
    }
    if dry_run:
        _show_estimate(estimate_check(paths, gate, **given), as_json=as_json)
        return
    with progress_bars() as progress:
        review = check_code(paths, gate, progress=progress, **given)
    print_json(review.as_json()) if as_json else _show_review(review)
    raise Exit(int(review.needs_review and not shadow))


def _show_review(review: "Review") -> None:
    from falsetrust.gate import Gate

    of_functions = isinstance(review.gate, Gate)
    if not (review.findings if of_functions else review.files):
        out.print("There is nothing to judge or review.")
        return
    if of_functions:
        out.print("Decision  Prob.  Place", style="dim")
    for finding in review.findings:
        _show_finding(finding, of_function=of_functions)
    words = [review.verdict]
    if not review.findings:
        words.append("The policy calls all of its files harmless.")
    elif review.score is not None and not review.needs_review:
        words.append(
            f"It scores {review.score:.3f}, and the threshold is {review.gate.threshold:.3f}."
        )
    words += [f"New calls cost {dollars(review.cost)}."] if review.cost else []
    out.print("\n" * bool(review.findings) + " ".join(words), style="bold")
    for note in review.notes:
        out.print(f"Note: {_one_line(note)}", style="yellow", soft_wrap=True)
    out.print(review.promise)


def _show_finding(finding: "Finding", *, of_function: bool) -> None:
    decision = ("accepted", "green") if finding.accepted else ("REVIEW  ", "bold red")
    probability = "    -" if finding.probability is None else f"{finding.probability:.3f}"
    lines = finding.line if finding.function else _span(finding)
    place = _one_line(f"{finding.path}:{lines} {finding.function or ''}".rstrip())
    place += f" (CWE-{finding.cwe})" if finding.cwe and not finding.accepted else ""
    gap = f"  {probability}  " if of_function else "  "
    out.print(Text.assemble(decision, gap, place), soft_wrap=True)
    indent = len(decision[0] + gap) + 1
    # The last lines say it once for all of these.
    notes = [] if finding.cause in (None, "no-certificate") else [finding.why]
    for note in (*notes, *(f"Model: {reason}" for reason in finding.reasons)):
        text = Text(cut(_one_line(" ".join(note.split())), _LONGEST_REASON))
        for line in text.wrap(out, max(out.width - indent - 1, 20)):
            # The bar keeps a model's words from starting a line, where a CI runner obeys `::`.
            out.print(f"{'|':>{indent}} {line.plain.rstrip()}", soft_wrap=True)


def _span(finding: "Finding") -> str:
    return f"{finding.line}-{finding.end_line}".removesuffix(f"-{finding.line}")


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("##[", "## [")


def _named(help_text: str) -> Any:
    return Option(metavar="ID", help=f"{help_text} Its --id or commit. Repeat for more.")


def monitor(
    gate: Annotated[Path, Argument(metavar="GATE.json", help="A gate for changes.")],
    log: Annotated[Path, Option(metavar="FILE", help="What `check --log` wrote.")],
    vulnerable: Annotated[list[str] | None, _named("A review found a flaw in it.")] = None,
    clean: Annotated[list[str] | None, _named("A review found none.")] = None,
    fixed: Annotated[list[str] | None, _named("A later security fix blames it.")] = None,
    rest_clean: Annotated[
        bool, Option("--rest-clean", help="Every other review in the log has found no flaw.")
    ] = False,
    changes: Annotated[
        list[Path] | None,
        Option(metavar="CHANGES", help="Try the gate on a table's later changes, and record them."),
    ] = None,
    recheck: Annotated[bool, Option("--recheck", help=_RECHECK)] = False,
    model: Model = None,
    allow_signal: AllowSignal = None,
    *,
    calls: options.Calls,
    as_json: options.Json = False,
) -> None:
    """Record what reviews and later fixes found, and renew or revoke a gate's certificate.

    Exits 1 if the gate is revoked.
    """
    from falsetrust import monitor_gate

    with progress_bars() as progress:
        found = monitor_gate(
            gate,
            log,
            vulnerable=vulnerable or (),
            clean=clean or (),
            fixed=fixed or (),
            rest_clean=rest_clean,
            changes=changes or (),
            recheck=recheck,
            model=model,
            allow_signals=allow_signal or (),
            progress=progress,
            **calls,
        )
    print_json(found.as_json()) if as_json else _show_monitored(found, gate)
    raise Exit(int(found.gate.revoked))


def _show_monitored(found: "Monitored", file: Path) -> None:
    evidence, standing = found.evidence, found.gate.standing
    if standing:
        style = "bold red" if found.gate.revoked else "bold green"
        say(f"{standing.status.title()} on {standing.date:%Y-%m-%d}. {standing.why}", style)
        effect = " Nothing skips review until it is fitted again." * found.gate.revoked
        say(f"That is written in {file}: commit it.{effect}", soft_wrap=True)
    else:
        say("The outcomes neither renew nor revoke the certificate yet.", "bold")
    say(
        f"\nThe log has {counted(evidence.decisions, 'decision')} and "
        f"{counted(found.recorded, 'new outcome')}. Reviews found "
        f"{counted(evidence.referred_flaws, 'flaw')} in referred changes, and "
        f"{evidence.audited_flaws:,} in {counted(evidence.audited, 'audited one')}. "
        f"{counted(evidence.later_flaws, 'other flaw')} came to light in accepted changes."
    )
    say(
        f"The evidence is {evidence.against:.3g} against the promise and {evidence.support:.3g} "
        f"for it. Either decides at {evidence.needed:g}."
    )
    if evidence.pending:
        say(
            f"No outcome is recorded for {counted(evidence.pending, 'review')}, which delays any "
            "verdict. Add outcomes with --vulnerable, --clean or --rest-clean."
        )
    if found.rechecked and not found.gate.revoked:
        say("The model answers the stored questions as it did.")
    if found.trial:
        say("\nOn the changes that are later than the gate's:")
        _show_skipping(found.trial)
