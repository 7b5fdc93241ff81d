"""What a section is made of. The page, the terminal and the paper files each draw these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Stat:
    """A number as it is shown, and under it its interval or its denominator."""

    value: str
    detail: str = ""
    strong: bool = False
    """Its interval supports a claim, such as a difference that is not zero."""


Cell = str | int | Stat


@dataclass(frozen=True)
class Text:
    words: str
    style: str = "plain"
    """`finding` for a conclusion, `note` for small print, `warning`, or `heading`."""


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its Markdown and LaTeX files."""
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False
    """Closed on the page until the reader opens it."""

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
    """A part of the page alone, drawn by `assets/NAME.html` and, if there is one, `NAME.js`."""

    name: str
    data: Json


@dataclass(frozen=True)
class Bars:
    """A reliability diagram for the terminal."""

    caption: str
    noun: str
    outcome: str
    bins: Sequence[Json]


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
    json: Json = field(default_factory=dict)
    terminal: Sequence[Block] = ()
    """What of it the terminal shows, in 80 columns."""
    topic: Topic = Topic.STUDY
