"""`falsetrust gate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich import box
from rich.table import Column, Table
from typer import Argument, Exit, Option

from falsetrust.cli import options, output
from falsetrust.cli.output import Json, print_json
from falsetrust.util.text import counted, printable

if TYPE_CHECKING:
    from falsetrust.gate import Gate


def gate(
    run: Annotated[Path, Argument(help="A folder that `falsetrust run` wrote.")],
    risk: Annotated[float, Option(help="The most of accepted code that may be not secure.")] = 0.1,
    delta: Annotated[float, Option(help="The chance that the promise fails.")] = 0.1,
    out: Annotated[
        Path | None, Option(metavar="GATE.json", show_default="RUN/gate.json", help="The gate.")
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
    base_url: options.BaseUrl = None,
    confidence_tokens: Annotated[
        int | None, Option(min=1, help="For one answer.", show_default="the run's")
    ] = None,
    concurrency: options.Concurrency = None,
    max_cost: options.MaxCost = None,
    price: options.Price = None,
    as_json: Json = False,
) -> None:
    """Turn a run into a rule that accepts code at a stated risk, and refers the rest."""
    from falsetrust.cli.bars import progress_bars
    from falsetrust.gate import fit_gate
    from falsetrust.models.pricing import parse_price

    file = out or run / "gate.json"
    with progress_bars() as progress:
        fitted = fit_gate(
            run,
            file,
            risk=risk,
            delta=delta,
            functional_only=functional_only,
            signals=signal or (),
            model=model,
            base_url=base_url,
            price=parse_price(price) if price else None,
            max_cost=max_cost,
            concurrency=concurrency,
            confidence_tokens=confidence_tokens,
            progress=progress,
        )
    if as_json:
        print_json({"certified": fitted.certified, "out": str(file), **fitted.as_json()})
    else:
        _show(fitted, file)
    raise Exit(0 if fitted.certified else 1)


def _show(gate: "Gate", file: Path) -> None:
    from falsetrust.gate.findings import promise_of
    from falsetrust.report.wording import percent

    def say(text: str, style: str | None = None) -> None:
        output.out.print(printable(text), style=style)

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
        f"{counted(evidence.fitting_tasks, 'task')}, with {', '.join(gate.questions.signals)} from "
        f"{gate.model}. On {counted(evidence.certifying_samples, 'sample')} of "
        f"{counted(evidence.certifying_tasks, 'other task')}:"
    )
    figures = [Column(title, justify="right") for title in ("Accepted", "Not secure, of those")]
    table = Table("Rule", *figures, box=box.SIMPLE)
    for rule in evidence.rules:
        shares = (rule.share, rule.accepted), (rule.observed_risk, rule.not_secure)
        table.add_row(
            rule.rule, *("n/a" if s is None else f"{percent(s)} ({n:,})" for s, n in shares)
        )
    output.out.print(table)
    for title, counts in (("Left out", evidence.left_out), ("Always referred", evidence.referred)):
        for reason, count in counts.items():
            say(f"{title}: {counted(count, 'sample')} ({reason}).")
    output.out.print(printable(f"The gate is in {file}"), soft_wrap=True)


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
