"""Draw sections in a terminal."""

from collections.abc import Iterator, Sequence

import rich.box
import rich.table
import rich.text
from rich.console import RenderableType

from falsetrust.report.blocks import Bars, Block, Cell, Section, Stat, Table, Text
from falsetrust.report.wording import halves
from falsetrust.util.text import printable

_STYLES = {
    "heading": "bold",
    "finding": "bold",
    "lead": "bold",
    "advice": "bold",
    "note": "dim",
    "warning": "yellow",
}
_BAR_WIDTH = 30


def terminal_parts(sections: Sequence[Section]) -> Iterator[RenderableType]:
    for section in sections:
        for block in section.terminal:
            yield from _parts(block)


def _parts(block: Block) -> Iterator[RenderableType]:
    if isinstance(block, Text):
        if block.style in ("heading", "finding", "warning", "advice"):
            yield ""
        yield _text(block.words, _STYLES.get(block.style, ""))
    elif isinstance(block, Table):
        yield from ("", _text(block.caption, "bold"), _table(block))
    elif isinstance(block, Bars):
        yield from ("", _text(block.caption, "bold"), _bars(block))


def _table(block: Table) -> rich.table.Table:
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for index, name in enumerate(block.columns):
        numeric = block.numeric[index]
        # A heading takes two lines before a row's name is broken.
        heading = _text("\n".join(halves(name)) if numeric else name)
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in block.rows:
        table.add_row(*map(_cell, row))
    return table


def _cell(cell: Cell) -> rich.text.Text:
    if isinstance(cell, Stat):
        below = f"\n{cell.detail}" if cell.detail else ""
        if cell.name:
            return rich.text.Text.assemble(f"{printable(cell.name)}: {cell.value}", (below, "dim"))
        return rich.text.Text.assemble(cell.value, (below, "dim"))
    return _text(f"{cell:,}" if isinstance(cell, int) else cell)


def _bars(block: Bars) -> rich.table.Table:
    rows: list[list[Cell]] = []
    for found in block.bins:
        observed = found.observed.value or 0
        bar = list(("█" * round(observed * _BAR_WIDTH)).ljust(_BAR_WIDTH + 1, "·"))
        bar[round(found.confidence * _BAR_WIDTH)] = "|"
        span = f"{found.lower:.0%} to {found.upper:.0%}"
        rows.append([span, found.n, Stat(f"{observed:.0%}"), "".join(bar)])
    columns = [
        "Confidence",
        f"{block.noun}s".capitalize(),
        block.outcome.title(),
        "| is what was claimed",
    ]
    return _table(Table("", "", columns, rows))


def _text(words: str, style: str = "") -> rich.text.Text:
    return rich.text.Text(printable(words), style)
