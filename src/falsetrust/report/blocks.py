"""What a section is made of. The page, the terminal and the paper files each draw these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, Self

from falsetrust.report.wording import COLUMNS, Format, decimal, out_of, shown, side, signed, span
from falsetrust.stats import Bin, Estimate, Rate, Scores
from falsetrust.util.text import percent

Json = dict[str, Any]


@dataclass(frozen=True)
class Stat:
    """A number as it is shown, and under it its interval or its denominator."""

    value: str
    detail: str = ""
    strong: bool = False
    """Its interval supports a claim, such as a difference that is not zero."""

    @classmethod
    def of(cls, figure: Estimate, form: Format = decimal) -> Self:
        return cls(shown(figure.value, form), span(figure, form))

    @classmethod
    def share(cls, share: float | None) -> Self:
        return cls(shown(share, percent))

    @classmethod
    def rate(cls, rate: Rate) -> Self:
        if rate.value is None:
            return cls("0 of 0")
        return cls(f"{out_of(rate)}: {percent(rate.value)}", span(rate, percent))

    @classmethod
    def change(cls, change: Estimate, form: Format = signed) -> Self:
        return cls(shown(change.value, form), span(change, form), strong=side(change) != 0)

    @classmethod
    def metrics(cls, scores: Scores, *names: str) -> dict[str, "Cell"]:
        found = scores.metrics
        return {COLUMNS[name][0]: cls.of(found[name], COLUMNS[name][1]) for name in names}


Cell = str | int | Stat
Row = Mapping[str, Cell]
"""Cells by column heading."""


@dataclass(frozen=True)
class Text:
    words: str
    style: Literal["plain", "finding", "note", "warning", "heading"] = "plain"


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its Markdown and LaTeX files."""
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False
    """Closed on the page until the reader opens it."""

    @classmethod
    def of(cls, name: str, caption: str, rows: Sequence[Row], *, folded: bool = False) -> Self:
        """From rows that name their own columns. A signal that all share joins the caption."""
        columns = list(dict.fromkeys(heading for row in rows for heading in row))
        shared = []
        for heading, form in [("Signal", "{}"), ("Scored on", "on {} samples")]:
            if rows[1:] and heading in columns and len({row.get(heading) for row in rows}) == 1:
                columns.remove(heading)
                shared.append(form.format(rows[0][heading]))
        if shared:
            caption = f"{caption} ({', '.join(shared)})"
        cells = [[row.get(heading, "") for heading in columns] for row in rows]
        return cls(name, caption, columns, cells, folded)

    def is_numeric(self, column: int) -> bool:
        return any(not isinstance(row[column], str) for row in self.rows)


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its SVG file."""
    caption: str
    panels: Sequence[Json]
    """Vega-Lite views. The page lays them out itself, so that they wrap on a phone."""
    folded: bool = False


@dataclass(frozen=True)
class Widget:
    """A part of the page alone, drawn by `assets/NAME.html` and the scripts beside it."""

    name: str
    data: Mapping[str, object]


@dataclass(frozen=True)
class Bars:
    """A reliability diagram for the terminal."""

    caption: str
    noun: str
    outcome: str
    bins: Sequence[Bin]


Block = Text | Table | Figure | Widget | Bars


class Topic(Enum):
    """What a command can ask to be shown alone."""

    STUDY = auto()
    REPAIRS = auto()


@dataclass(frozen=True)
class Section:
    """A section with no blocks is left off the page; its JSON keys are always there."""

    title: str = ""
    blocks: Sequence[Block] = ()
    figures: Mapping[str, object] = field(default_factory=dict)
    """Its typed results, by JSON key."""
    terminal: Sequence[Block] = ()
    """What of it the terminal shows, in 80 columns."""
    topic: Topic = Topic.STUDY
