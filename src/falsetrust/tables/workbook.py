"""Excel workbooks."""

import logging
import math
from pathlib import Path

import fastexcel
import polars as pl
import xlsxwriter

from falsetrust.errors import InputError
from falsetrust.tables.layout import HEADER_ROWS, Table, Wanted, without_blanks

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_OTHER_FORMAT = "Write .csv, .jsonl or .parquet, which have no such limit."
# It would warn on standard error about the type of every empty column.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


def read_workbook(path: Path, wanted: Wanted) -> Table:
    try:
        book = fastexcel.read_excel(path)
        name, skipped, header, text = _find_header(path, book, wanted)
        sheet = book.load_sheet(name, header_row=None, skip_rows=skipped, schema_sample_rows=None)
        typed = sheet.to_polars()
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is not a workbook: {reason}.", "Save it as .xlsx.") from None
    filled = _filled(text)
    cells = pl.DataFrame(
        _column(typed.to_series(at), text.to_series(at)).alias(column)
        for column, at in wanted.positions(path, header).items()
    )
    return without_blanks(path, cells.filter(filled), filled.arg_true() + skipped + 1)


def write_workbook(frame: pl.DataFrame, path: Path) -> None:
    if frame.height >= _MAX_ROWS or frame.width > _MAX_COLUMNS:
        raise InputError(
            f"A sheet cannot hold {frame.height:,} rows of {frame.width:,} columns.", _OTHER_FORMAT
        )
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for at, column in enumerate(frame):
            for row, cell in enumerate([column.name, *column]):
                if isinstance(cell, str) and len(cell.encode("utf-16-le")) > 2 * _MAX_CHARACTERS:
                    raise InputError(
                        f"Row {row + 1}, column {column.name!r} is longer than the "
                        f"{_MAX_CHARACTERS:,} characters that an Excel cell holds.",
                        _OTHER_FORMAT,
                    )
                _write_cell(sheet, row, at, cell)


def _find_header(
    path: Path, book: fastexcel.ExcelReader, wanted: Wanted
) -> tuple[str, int, list[str], pl.DataFrame]:
    """The sheet with the columns, the header's row and names, and the rows below it as text."""
    seen, found = [], []
    for name in book.sheet_names:
        text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        for index in _filled(text).arg_true().head(HEADER_ROWS):
            header = [cell or "" for cell in text.row(index)]
            if not wanted.lacking(header):
                found.append((name, index + 1, header, text[index + 1 :]))
                break
            seen.append(header)
    if not found:
        raise wanted.not_found(path, seen)
    if len(found) > 1:
        sheets = ", ".join(repr(sheet[0]) for sheet in found)
        raise InputError(
            f"{path} has these columns on more than one sheet: {sheets}.",
            "Save the sheet that you mean as a file of its own.",
        )
    return found[0]


def _filled(text: pl.DataFrame) -> pl.Series:
    if text.is_empty():
        return pl.Series(dtype=pl.Boolean)
    return text.select(
        pl.any_horizontal(pl.all().str.strip_chars().fill_null("") != "")
    ).to_series()


def _column(typed: pl.Series, text: pl.Series) -> pl.Series:
    """Numbers and booleans where every cell is one, and otherwise the cells as text."""
    if typed.dtype not in (pl.Float64, pl.Int64, pl.Boolean) or typed.count() != text.count():
        return text
    # A workbook keeps every number as a float.
    if typed.dtype == pl.Float64 and ((typed == typed.round()) & (typed.abs() <= 2**53)).all():
        return typed.cast(pl.Int64)
    return typed


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def _write_cell(sheet: xlsxwriter.worksheet.Worksheet, row: int, at: int, cell: object) -> None:
    if cell is None:
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, at, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) <= 2**53
    ):
        sheet.write_number(row, at, _Exact(cell))
    elif (text := str(cell)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would paste such a string into the file as XML.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, at, text)
