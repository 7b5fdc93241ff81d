"""One table in, one table out, in the format that the file's name asks for.

In CSV and TSV, every cell is text, exactly as it was written. From JSON Lines, a column of nested
or mixed values holds each of them as JSON text.
"""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.frames import NAME, Rows, is_rows, records_of
from falsetrust.tables.layout import (
    HEADER_ROWS,
    LoadedTable,
    Wanted,
    fold,
    json_objects,
    reading,
    table_format,
    without_blanks,
)
from falsetrust.tables.workbook import read_workbook, write_workbook
from falsetrust.util.outputs import replacing

_FORMULA = r"\s*[=+\-@]"
_GUARDED = rf"(?:' )*'{_FORMULA}"
_NUMBER = r"^[+-][0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"
_SEPARATORS = ",;\t|"
_BATCH = 20_000


def load_table(path: Path | str | Rows, wanted: Wanted) -> LoadedTable:
    """The `wanted` columns are found in any letter case, and get the name given.

    Cells of CSV and TSV are text, unchanged. An empty cell is null, and empty rows are dropped.
    """
    if is_rows(path):
        return table_of(NAME, enumerate(records_of(path), 1), wanted, "row")
    path = Path(path)
    readers = {".jsonl": read_json_lines, ".parquet": _read_parquet, ".xlsx": read_workbook}
    with reading(path):
        path.open("rb").close()
        return readers.get(table_format(path), read_delimited)(path, wanted)


def write_table(frame: pl.DataFrame, path: Path | str) -> None:
    """Replace `path` only once the new file is whole. No cell becomes a formula or is cut."""
    # In memory first, because each library reports a full disk in a way of its own.
    content = io.BytesIO()
    _write(frame, content, table_format(Path(path)))
    with replacing(Path(path)) as draft:
        draft.write_bytes(content.getbuffer())


def _read_parquet(path: Path, wanted: Wanted) -> LoadedTable:
    try:
        with path.open("rb") as file:
            rows = pl.scan_parquet(file)
            header = rows.collect_schema().names()
            if wanted.lacking(header):
                raise wanted.not_found(path, [header])
            columns = wanted.positions(path, header)
            cells = rows.select(pl.nth(at).alias(name) for name, at in columns.items()).collect()
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is not a Parquet file: {reason}.", "Write it again.") from None
    return LoadedTable(path, cells, pl.int_range(1, cells.height + 1, eager=True))


def _write(frame: pl.DataFrame, file: BinaryIO, suffix: str) -> None:
    if suffix == ".parquet":
        frame.write_parquet(file)
    elif suffix == ".jsonl":
        frame.write_ndjson(file)
    elif suffix == ".xlsx":
        write_workbook(pl.DataFrame(map(_flat, frame)), file)
    else:
        write_delimited(pl.DataFrame(map(_flat, frame)), file, "\t" if suffix == ".tsv" else ",")


def _flat(column: pl.Series) -> pl.Series:
    """A column as the numbers, booleans or text that a cell can hold."""
    if column.dtype.is_nested():
        cells = [
            cell if cell is None else json.dumps(cell, default=str) for cell in column.to_list()
        ]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype.is_float():
        return column.fill_nan(None)
    return column if column.dtype.is_integer() or column.dtype == pl.Boolean else column.cast(str)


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


def read_json_lines(path: Path, wanted: Wanted) -> LoadedTable:
    return table_of(path, json_objects(path), wanted, "line")


def table_of(
    path: Path, records: Iterable[tuple[int, dict[str, Any]]], wanted: Wanted, unit: str
) -> LoadedTable:
    columns: dict[str, list[Any]] = defaultdict(list)
    numbers: list[int] = []
    asked = {fold(name): name for name in wanted.names}
    # The column that each key fills, or None. Lines may spell a key differently.
    targets: dict[str, str | None] = {name: name for name in wanted.names}
    keys: dict[str, None] = {}
    for number, record in records:
        for key, value in record.items():
            keys[key] = None
            if key not in targets:
                targets[key] = asked.get(fold(key), None if wanted.only else key)
            name = targets[key]
            if name is not None:
                cells = columns[key if name in record else name]
                if len(cells) > len(numbers):
                    raise InputError(f"{path}, {unit} {number} has {name!r} twice.", "Keep one.")
                if len(cells) < len(numbers):
                    cells += [None] * (len(numbers) - len(cells))
                cells.append(value)
        numbers.append(number)
    if not keys or wanted.lacking(keys):
        raise wanted.not_found(path, [list(keys)])
    for name in set(wanted.names) - columns.keys():  # One column, asked for in two spellings.
        if twins := [cells for key, cells in columns.items() if fold(key) == fold(name)]:
            columns[name] = twins[0]
    frame = pl.DataFrame(
        _series(name, cells + [None] * (len(numbers) - len(cells)))
        for name, cells in columns.items()
    )
    return LoadedTable(path, frame, pl.Series(numbers), unit)


def _series(name: str, cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    exact = int not in kinds or all(abs(cell) <= 2**53 for cell in cells if type(cell) is int)
    if exact and kinds in ({bool}, {int}, {float}, {int, float}):
        return pl.Series(name, cells, pl.Float64 if float in kinds else None)
    text = [
        cell if cell is None or type(cell) is str else json.dumps(cell, default=str)
        for cell in cells
    ]
    return pl.Series(name, text, pl.String)
