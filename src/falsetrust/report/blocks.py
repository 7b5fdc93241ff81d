"""What a section is made of. The page, the terminal and the paper files each draw these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, Literal, Self

from falsetrust.report.wording import (
    COLUMNS,
    Format,
    decimal,
    out_of,
    short_span,
    shown,
    side,
    signed,
    span,
    typeset,
)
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
    figure: Estimate | None = None
    """The numbers themselves, for a CSV file."""
    bar: Sequence[tuple[str, float]] = ()
    """On the page, a bar of all the samples: each part's style and its share."""
    name: str = ""
    """What the number is of, where that differs from row to row."""

    @classmethod
    def of(cls, figure: Estimate, form: Format = decimal) -> Self:
        return cls(shown(figure.value, form), span(figure, form), figure=figure)

    @classmethod
    def short(cls, figure: Estimate, form: Format = decimal) -> Self:
        return cls(shown(figure.value, form), short_span(figure, form), figure=figure)

    @classmethod
    def share(cls, share: float | None) -> Self:
        return cls(shown(share, percent), figure=Estimate(share))

    @classmethod
    def rate(cls, rate: Rate) -> Self:
        if rate.value is None:
            return cls("0 of 0", figure=rate)
        return cls(f"{out_of(rate)}: {percent(rate.value)}", span(rate, percent), figure=rate)

    @classmethod
    def change(cls, change: Estimate, form: Format = signed) -> Self:
        return cls(shown(change.value, form), span(change, form), side(change) != 0, change)

    @classmethod
    def metrics(cls, scores: Scores, *names: str) -> dict[str, "Cell"]:
        found = scores.metrics
        return {COLUMNS[name][0]: cls.of(found[name], COLUMNS[name][1]) for name in names}


Cell = str | int | Stat
Row = Mapping[str, Cell]
"""Cells by column heading."""


def cell_text(cell: Cell) -> str:
    """On one line, with any interval in brackets."""
    if isinstance(cell, Stat):
        figure = typeset(f"{cell.value} ({cell.detail})" if cell.detail else cell.value)
        return f"{cell.name}: {figure}" if cell.name else figure
    return f"{cell:,}" if isinstance(cell, int) else cell


@dataclass(frozen=True)
class Text:
    words: str
    style: Literal["plain", "finding", "note", "warning", "heading", "lead", "advice"] = "plain"
    link: str = ""
    """A place on the page, such as `#samples?round=guided`."""


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its Markdown, LaTeX and CSV files."""
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False
    """Closed on the page until the reader opens it. After the first screen, so is a long one."""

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

    @cached_property
    def numeric(self) -> list[bool]:
        return [
            any(not isinstance(row[at], str) for row in self.rows)
            for at in range(len(self.columns))
        ]

    @property
    def name_columns(self) -> int:
        """How many of the first columns say what a row is about."""
        return max(1, self.numeric.index(True)) if any(self.numeric) else 1


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its SVG and PDF files."""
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


@dataclass(frozen=True)
class Fold:
    """Detail that is closed on the page until the reader opens it."""

    caption: str
    blocks: Sequence["Block"]


Block = Text | Table | Figure | Widget | Bars | Fold
FEW = 3
"""Up to this many models each get their own sentences in view, and their tables in a terminal."""


class Topic(Enum):
    """The views of the page, in order."""

    SUMMARY = "Summary"
    MODELS = "Models"
    CONFIDENCE = "Confidence"
    WEAKNESSES = "Weaknesses"
    THRESHOLDS = "Thresholds"
    REPAIRS = "Repairs"
    SAMPLES = "Samples"
    METHOD = "Method"


@dataclass(frozen=True)
class Section:
    """A section with no blocks is left off the page; its JSON keys are always there."""

    title: str = ""
    blocks: Sequence[Block] = ()
    figures: Mapping[str, object] = field(default_factory=dict)
    """Its typed results, by JSON key."""
    terminal: Sequence[Block] = ()
    """What of it the terminal shows, in 80 columns."""
    topic: Topic = Topic.SUMMARY


def under(topic: Topic, *sections: Section) -> list[Section]:
    return [replace(section, topic=topic) for section in sections]
