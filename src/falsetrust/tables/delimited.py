"""CSV and TSV. Every cell is text, exactly as it was written."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.layout import HEADER_ROWS, LoadedTable, Wanted, without_blanks

_FORMULA = r"\s*[=+\-@]"
_GUARDED = rf"(?:' )*'{_FORMULA}"
_NUMBER = r"^[+-][0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"
_SEPARATORS = ",;\t|"
_BATCH = 20_000


def read_delimited(path: Path, wanted: Wanted) -> LoadedTable:
    # The default of 128 KB is less than a long reply.
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        separator, header_number, header = _find_header(path, file, wanted)
        columns = wanted.positions(path, header)
        width = len(header)
        batches, numbers = [], []
        rows = _rows(path, file, separator)
        while batch := list(islice(rows, _BATCH)):
            kept = []
            for number, row in batch:
                if number > header_number:
                    if len(row) != width:
                        row = _fit(row, width, f"{path}, row {number}", separator)
                    kept.append(row)
                    numbers.append(number)
            batches.append(
                pl.DataFrame(
                    _unguard(pl.Series(name, [row[at] or None for row in kept], pl.String))
                    for name, at in columns.items()
                )
            )
    return without_blanks(path, pl.concat(batches), pl.Series(numbers))


def write_delimited(frame: pl.DataFrame, file: BinaryIO, separator: str) -> None:
    safe = pl.DataFrame(_guard(cells) if cells.dtype == pl.String else cells for cells in frame)
    safe.columns = _guard(pl.Series(frame.columns, dtype=pl.String)).to_list()
    safe.write_csv(file, separator=separator)


def _guard(text: pl.Series) -> pl.Series:
    guarded = text.str.replace(f"^({_GUARDED})", "' ${1}").str.replace(f"^({_FORMULA})", "'${1}")
    return text.zip_with(text.str.contains(_NUMBER).fill_null(True), guarded)


def _unguard(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^(?:'({_FORMULA})|' ({_GUARDED}))", "${1}${2}")


def _find_header(path: Path, file: TextIO, wanted: Wanted) -> tuple[str, int, list[str]]:
    """The first row that names the columns, under whichever separator makes it do so."""
    seen, found = [], []
    for separator in _SEPARATORS:
        # Not strict: quotes look broken under the wrong separator.
        for number, row in islice(_rows(path, file, separator, strict=False), HEADER_ROWS):
            if not wanted.lacking(header := _unguard(pl.Series(row)).to_list()):
                found.append((separator, number, header))
                break
            seen.append([cell[:100] for cell in row])
    if not found:
        raise wanted.not_found(path, seen)
    return min(found, key=lambda header: (header[1], -len(header[2])))


def _rows(
    path: Path, file: TextIO, separator: str, *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, numbered as a spreadsheet would show them."""
    file.seek(0)
    number = 0
    try:
        for number, row in enumerate(csv.reader(file, delimiter=separator, strict=strict), 1):
            if any(map(str.strip, row)):
                yield number, row
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1} has a broken quote: {error}.",
            "Close each quoted cell, and double every quote inside it.",
        ) from None


def _fit(row: list[str], width: int, place: str, separator: str) -> list[str]:
    if any(map(str.strip, row[width:])):
        raise InputError(
            f"{place} has {len(row)} cells, and the header has {width}.",
            f"Put quotes around any cell that holds {separator!r}.",
        )
    return row + [""] * (width - len(row))
