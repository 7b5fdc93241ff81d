"""One table in, one table out, in the format that the file's name asks for."""

import io
import json
from pathlib import Path
from typing import BinaryIO

import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.delimited import read_delimited, write_delimited
from falsetrust.tables.frames import NAME, Rows, is_rows, records_of
from falsetrust.tables.json_lines import read_json_lines, table_of
from falsetrust.tables.layout import LoadedTable, Wanted, reading, table_format
from falsetrust.tables.workbook import read_workbook, write_workbook
from falsetrust.util.outputs import replacing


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
