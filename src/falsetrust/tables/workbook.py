"""Excel workbooks. Their libraries are imported on first use, which most commands never make."""

import io
import logging
import math
import re
import zipfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, BinaryIO
from xml.etree import ElementTree

import numpy as np
import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.layout import HEADER_ROWS, LoadedTable, Wanted, without_blanks

if TYPE_CHECKING:
    import fastexcel
    import xlsxwriter

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_OTHER_FORMAT = "Write .csv, .jsonl or .parquet, which have no such limit."
_FORMULA_OR_MERGE = re.compile(rb"[<:](?:f|mergeCell)[\s/>]")
# It would warn on standard error about the type of every empty column.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


def read_workbook(path: Path, wanted: Wanted) -> LoadedTable:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        name, skipped, header, text, places = _find_header(path, book, wanted)
        columns = wanted.positions(path, header)
        sheet = book.load_sheet(name, header_row=None, skip_rows=skipped, schema_sample_rows=None)
        typed = sheet.to_polars()
        markup = _Markup(path, name, skipped)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is not a workbook: {reason}.", "Save it as .xlsx.") from None
    cells = []
    for column, at in columns.items():
        if cell := markup.uncalculated(places[at]):
            raise InputError(
                f"{path}, cell {cell}, column {column!r}: its formula was never calculated.",
                "Open the workbook in a spreadsheet, recalculate it and save it, or write values.",
            )
        if text.height:
            shown = markup.rows_shown(places[at], text.height)
            values = _column(typed.to_series(at), text.to_series(at)).gather(shown)
        else:
            values = text.to_series(at)
        cells.append(values.alias(column))
    filled = _filled(text)
    table = without_blanks(
        path, pl.DataFrame(cells).filter(filled), filled.arg_true() + skipped + 1
    )
    return replace(table, sheets=len(book.sheet_names))


class _Markup:
    """What fastexcel does not tell of the cells below a header: merges, and formulas."""

    def __init__(self, path: Path, sheet: str, skipped: int) -> None:
        self._skipped = skipped
        self._merges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._empty: dict[int, str] = {}
        self._zero: dict[int, str] = {}
        self._calculated: set[int] = set()
        with zipfile.ZipFile(path) as archive:
            book = ElementTree.fromstring(_part(archive, "workbook.xml"))
            links = ElementTree.fromstring(_part(archive, "_rels/workbook.xml.rels"))
            entry = next(e for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
            link = next(value for key, value in entry.items() if key.endswith("}id"))
            xml = _part(archive, next(e.attrib["Target"] for e in links if e.get("Id") == link))
        # Set by the libraries that write formulas and cannot calculate them.
        self._to_calculate = any(
            settings.get("fullCalcOnLoad") in ("1", "true")
            for settings in book.iterfind("{*}calcPr")
        )
        if _FORMULA_OR_MERGE.search(xml):
            self._scan(xml)

    def uncalculated(self, column: int) -> str | None:
        """A cell whose formula has no result, or only the 0 that stands in for one."""
        placeholders = self._to_calculate and column not in self._calculated
        return self._empty.get(column) or (self._zero.get(column) if placeholders else None)

    def rows_shown(self, column: int, height: int) -> pl.Series:
        """For each row, the row whose value it shows: a merged cell keeps it in its first."""
        rows = np.arange(height)
        for top, bottom in self._merges[column]:
            rows[top : bottom + 1] = top
        return pl.Series(rows)

    def _scan(self, xml: bytes) -> None:
        from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

        row = -1
        for _, element in ElementTree.iterparse(io.BytesIO(xml)):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                first, _, last = element.attrib["ref"].partition(":")
                (top, column), (bottom, _) = map(xl_cell_to_rowcol, (first, last or first))
                if top >= self._skipped:
                    self._merges[column].append((top - self._skipped, bottom - self._skipped))
            elif tag == "row":
                # A row or cell that does not say where it is follows the one before it.
                row, column = int(element.get("r", row + 2)) - 1, -1
                for cell in element if row >= self._skipped else ():
                    column = xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else column + 1
                    if cell.find("{*}f") is not None:
                        self._note_formula(cell, column, xl_rowcol_to_cell(row, column))
                element.clear()

    def _note_formula(self, cell: ElementTree.Element, column: int, name: str) -> None:
        value = cell.findtext("{*}v")
        if value == "0" and cell.get("t", "n") == "n":
            self._zero.setdefault(column, name)
        elif value or (value == "" and cell.get("t") == "str" and not self._to_calculate):
            self._calculated.add(column)
        else:
            self._empty.setdefault(column, name)


def _part(archive: zipfile.ZipFile, target: str) -> bytes:
    """Parts are named from the workbook's folder or from the root, and in any letter case."""
    wanted = str(PurePosixPath("/xl", target)).lower()
    for name in archive.namelist():
        if f"/{name}".replace("\\", "/").lower() == wanted:
            return archive.read(name)
    raise zipfile.BadZipFile(f"it lacks {wanted}")


def write_workbook(frame: pl.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter

    if frame.height >= _MAX_ROWS or frame.width > _MAX_COLUMNS:
        raise InputError(
            f"A sheet cannot hold {frame.height:,} rows of {frame.width:,} columns.", _OTHER_FORMAT
        )
    with xlsxwriter.Workbook(file, {"use_zip64": True, "in_memory": True}) as book:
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
    path: Path, book: "fastexcel.ExcelReader", wanted: Wanted
) -> tuple[str, int, list[str], pl.DataFrame, list[int]]:
    """The sheet with the columns, the header's row and names, the rows below it as text, and
    where each column stands in the sheet.
    """
    seen, found = [], []
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        text = sheet.to_polars()
        for index in _filled(text).arg_true().head(HEADER_ROWS):
            header = [cell or "" for cell in text.row(index)]
            if not wanted.lacking(header):
                places = [column.absolute_index for column in sheet.selected_columns]
                found.append((name, index + 1, header, text[index + 1 :], places))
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


def _write_cell(sheet: "xlsxwriter.worksheet.Worksheet", row: int, at: int, cell: object) -> None:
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
