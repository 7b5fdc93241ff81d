"""Draw sections in a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import rich.box
import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style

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
_MANY_ROWS = 100
_NARROWEST = 12
_DIM = Style(dim=True)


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
        table = _LongTable(block) if len(block.rows) > _MANY_ROWS else _table(block)
        yield from ("", _text(block.caption, "bold"), table)
    elif isinstance(block, Bars):
        yield from ("", _text(block.caption, "bold"), _bars(block))


def _table(block: Table, *, with_rows: bool = True) -> rich.table.Table:
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for index, name in enumerate(block.columns):
        numeric = block.numeric[index]
        # A heading takes two lines before a row's name is broken.
        heading = _text("\n".join(halves(name)) if numeric else name)
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in block.rows if with_rows else ():
        table.add_row(*map(_cell, row))
    return table


@dataclass(frozen=True)
class _LongTable:
    """As `_table`, for names and then figures. Rich would take 2 ms to lay out each row."""

    block: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        block = self.block
        heads = _table(block, with_rows=False)
        rows = [[_lines(cell) for cell in row] for row in block.rows]
        widths = [
            max(cell_len(line) for cell in (_lines(str(head.header)), *cells) for line, _ in cell)
            for head, *cells in zip(heads.columns, *rows, strict=True)
        ]
        room = options.max_width - sum(widths[1:]) - 2 * len(widths) + 1
        if room < min(widths[0], _NARROWEST) or block.numeric[0] or not all(block.numeric[1:]):
            yield _table(block)
            return
        widths[0] = min(widths[0], room)
        for column, width in zip(heads.columns, widths, strict=True):
            column.width = width
        yield heads
        for name, *figures in rows:
            if any(cell_len(line) > room for line, _ in name):
                whole = rich.text.Text("\n".join(line for line, _ in name))
                name = [(line.plain, None) for line in whole.wrap(console, room, overflow="fold")]
            for (first, _), *rest in zip_longest(name, *figures, fillvalue=("", None)):
                yield Segment(first + " " * (widths[0] - cell_len(first)))
                for (line, style), width in zip(rest, widths[1:], strict=True):
                    yield Segment(" " * (2 + width - cell_len(line)) + line, style)
                yield Segment(" \n")


def _lines(cell: Cell) -> list[tuple[str, Style | None]]:
    dimmed = isinstance(cell, Stat)
    lines = _cell(cell).plain.expandtabs().split("\n")
    return [(line, _DIM if at and dimmed else None) for at, line in enumerate(lines)]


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
