"""Print a dry run."""

from rich import box
from rich.table import Column, Table

from falsetrust.cli.output import out
from falsetrust.study.bill import CostEstimate
from falsetrust.util.text import counted, printable

_FIGURES = ("Calls", "Tokens in", "Tokens out", "Likely", "At the limit")


def show_bill(bill: CostEstimate) -> None:
    columns = [Column(title, justify="right", no_wrap=True) for title in _FIGURES]
    table = Table(Column("Model", overflow="fold"), *columns, box=box.SIMPLE, padding=(0, 0, 0, 1))
    for row in [*bill.models.values(), *([bill.total()] if len(bill.models) > 1 else [])]:
        counts = [f"{count:,}" for count in (row.calls, row.input_tokens, row.output_tokens)]
        table.add_row(printable(row.model), *counts, *map(_dollars, (row.cost, row.cost_at_limit)))
    work = f"{counted(bill.samples, 'sample')} to generate."
    if bill.repairs:
        repairs = f"Up to {counted(bill.repairs, 'sample')} for repairs and their control."
        work = f"{work} {repairs}" if bill.samples else repairs
    out.print(f"A dry run: nothing was called. {work}")
    out.print(table)
    out.print(
        "Likely: replies of a typical length, with reasoning if the model is known to think. "
        "At the limit: every reply runs to its token limit. --max-cost sets a firm cap."
    )
    if bill.total().cost is None:
        out.print("Give an unknown price as --price IN,OUT, in USD per million tokens.")


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"
