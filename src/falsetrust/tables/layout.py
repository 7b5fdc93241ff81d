"""What every format shares: finding the header, naming columns, and saying where a cell is.

It loads no Polars, so a command that only streams JSON Lines starts sooner.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from falsetrust.errors import InputError

if TYPE_CHECKING:
    import polars as pl

FORMATS = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_ALIASES = {".ndjson": ".jsonl", ".txt": ".csv"}
# The header is looked for in this many rows that hold something.
HEADER_ROWS = 100


@dataclass(frozen=True)
class LoadedTable:
    """A file's cells, and the file's own number for each of their rows."""

    path: Path
    cells: pl.DataFrame
    numbers: pl.Series
    unit: str = "row"
    sheets: int = 1

    def place(self, index: int, column: str) -> str:
        return f"{self.path}, {self.unit} {self.numbers[index]}, column {column!r}"


@dataclass(frozen=True)
class Wanted:
    """Columns to find in any letter case. With `only`, the others are not kept in memory."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    only: bool = False

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.required, *self.optional]))

    def lacking(self, header: Iterable[str]) -> list[str]:
        found = set(map(fold, header))
        return [name for name in self.required if fold(name) not in found]

    def positions(self, path: Path, header: Sequence[str]) -> dict[str, int]:
        """Each column to keep, under the name that it was asked for by."""
        asked = {}
        for name in self.names:
            exact = [at for at, cell in enumerate(header) if cell == name]
            found = exact or [at for at, cell in enumerate(header) if fold(cell) == fold(name)]
            if len(found) > 1:
                raise InputError(f"{path} has {len(found)} columns named {name!r}.", "Rename one.")
            if found:
                asked[name] = found[0]
        if not self.only:
            for at, cell in enumerate(header):
                if at not in asked.values():
                    name = cell.strip() or f"column_{at + 1}"
                    while name in asked:
                        name += "_"
                    asked[name] = at
        return dict(sorted(asked.items(), key=lambda column: column[1]))

    def not_found(self, path: Path, rows: Iterable[Sequence[str]]) -> InputError:
        """The error for a file in which none of `rows` is the header."""
        named = [[cell for cell in row if cell.strip()] for row in rows]
        likeliest = min(named, key=lambda row: (len(self.lacking(row)), -len(row)), default=[])
        if not likeliest:
            return InputError(f"{path} is empty.", "Give a table with a header and rows.")
        return InputError(
            f"{path} has no column {' or '.join(map(repr, self.lacking(likeliest)))}.",
            f"Its columns are {', '.join(repr(cell[:40]) for cell in likeliest[:40])}.",
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot read {path}: {reason}.", "Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


def json_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line that is not blank, with the line's number."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield number, _record(line, path, number)


def _record(line: str, path: Path, number: int) -> dict[str, Any]:
    fix = "Write one JSON object on each line."
    if line.lstrip().startswith("["):
        raise InputError(
            f"{path}, line {number} is not a JSON object: it starts an array.",
            "Write one object on each line, as `jq -c '.[]' FILE > lines.jsonl` does.",
        )
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise InputError(f"{path}, line {number} is not JSON: {reason}.", fix) from None
    if not isinstance(record, dict):
        raise InputError(f"{path}, line {number} is not a JSON object.", fix)
    return record


def fold(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def table_format(path: Path) -> str:
    """The format that a file's name asks for, as one of FORMATS."""
    suffix = _ALIASES.get(path.suffix.lower(), path.suffix.lower())
    if suffix not in FORMATS:
        raise InputError(
            f"{path} is not named as a table.", f"Its name must end in {', '.join(FORMATS)}."
        )
    return suffix


def without_blanks(path: Path, cells: pl.DataFrame, numbers: pl.Series) -> LoadedTable:
    """Drop the columns that have neither name nor cell, as a spreadsheet leaves them."""
    blank = [
        column.name
        for column in cells
        if column.name.removeprefix("column_").isdigit() and column.name.startswith("column_")
        if not column.count()
    ]
    return LoadedTable(path, cells.drop(blank), numbers)
