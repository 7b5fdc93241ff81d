"""Excel workbooks. Their libraries are imported on first use, which most commands never make."""

import io
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path, PurePosixPath
from types import NoneType
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias
from xml.etree import ElementTree

import numpy as np
import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.layout import HEADER_ROWS, LoadedTable, Wanted, without_blanks

if TYPE_CHECKING:
    import xlsxwriter
    from python_calamine import CalamineSheet, CalamineWorkbook

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_OTHER_FORMAT = "Write .csv, .jsonl or .parquet, which have no such limit."
_FORMULA_OR_MERGE = re.compile(rb"[<:](?:f|mergeCell)[\s/>]")
# zipfile takes a damaged version or method for one that it does not implement.
_DAMAGE = zipfile.BadZipFile, NotImplementedError, ElementTree.ParseError
_NAN = frozenset({"NaN", "nan", "-NaN", "-nan"})
_DAY_ZERO = datetime(1899, 12, 31)

_Rows: TypeAlias = Iterator[list[Any]]


def read_workbook(path: Path, wanted: Wanted) -> LoadedTable:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet, skipped, header, rows = _find_header(path, book, wanted)
        columns = wanted.positions(path, header)
        values, filled = _cells(rows, list(columns.values()))
        markup = _Markup(path, sheet.name, skipped)
    except (CalamineError, *_DAMAGE) as error:
        reason = str(error).partition("\n")[0] or "it is damaged"
        if reason.startswith("Cell limit exceeded"):
            raise InputError(
                f"{path} has a sheet that spans too many cells.",
                "Delete any stray cell far from the table, or save the table as .csv.",
            ) from None
        raise InputError(f"{path} is not a workbook: {reason}.", "Save it as .xlsx.") from None
    # Rows begin at the first column that holds something.
    _, left = sheet.start or (0, 0)
    cells = []
    for (column, at), own in zip(columns.items(), values, strict=True):
        if cell := markup.uncalculated(left + at):
            raise InputError(
                f"{path}, cell {cell}, column {column!r}: its formula was never calculated.",
                "Open the workbook in a spreadsheet, recalculate it and save it, or write values.",
            )
        cells.append(_column(own).gather(markup.rows_shown(left + at, len(own))).alias(column))
    table = without_blanks(
        path, pl.DataFrame(cells).filter(filled), filled.arg_true() + skipped + 1
    )
    return replace(table, sheets=len(book.sheet_names))


class _Markup:
    """What the values do not tell of the cells below a header: merges, and formulas."""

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
    path: Path, book: "CalamineWorkbook", wanted: Wanted
) -> tuple["CalamineSheet", int, list[str], _Rows]:
    """The sheet with the columns, the header's row and names, and the rows below it."""
    from python_calamine import SheetTypeEnum

    seen, found = [], []
    for entry in book.sheets_metadata:
        if entry.typ == SheetTypeEnum.ChartSheet:
            continue
        sheet = book.get_sheet_by_name(entry.name, load_merged_cells=False)
        # An error value would otherwise come as an empty string, like a formula's "".
        rows: _Rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
        filled = ((number, row) for number, row in enumerate(rows, 1) if _is_filled(row))
        for number, row in islice(filled, HEADER_ROWS):
            header = [_text(cell) or "" for cell in row]
            if not wanted.lacking(header):
                found.append((sheet, number, header, rows))
                break
            seen.append(header)
    if not found:
        raise wanted.not_found(path, seen)
    if len(found) > 1:
        sheets = ", ".join(repr(sheet.name) for sheet, *_ in found)
        raise InputError(
            f"{path} has these columns on more than one sheet: {sheets}.",
            "Save the sheet that you mean as a file of its own.",
        )
    return found[0]


def _cells(rows: _Rows, places: list[int]) -> tuple[list[list[Any]], pl.Series]:
    """The columns at `places`, and which rows hold something in any column."""
    kept: list[Any] = []
    filled = []
    for row in rows:
        kept += map(row.__getitem__, places)
        filled.append(_is_filled(row))
    columns = [kept[at :: len(places)] for at in range(len(places))]
    return columns, pl.Series(filled, dtype=pl.Boolean)


def _is_filled(row: list[Any]) -> bool:
    for cell in row:
        if cell is not None and (isinstance(cell, float) or (_text(cell) or "").strip()):
            return True
    return False


def _column(cells: list[Any]) -> pl.Series:
    """Numbers and booleans where every cell is one, and otherwise the cells as text."""
    from python_calamine import CellError

    kinds = set(map(type, cells)) - {NoneType}
    if CellError in kinds:
        return _column([None if isinstance(cell, CellError) else cell for cell in cells])
    if kinds <= {str}:
        return pl.Series(cells, dtype=pl.String)
    if kinds == {bool}:
        return pl.Series(cells, dtype=pl.Boolean)
    numeric = kinds & {float, int} and kinds <= {float, int, bool, str}
    if not numeric or not _NAN.issuperset(cell for cell in cells if isinstance(cell, str)):
        return pl.Series(list(map(_text, cells)), dtype=pl.String)
    numbers = pl.Series([cell if cell is None else float(cell) for cell in cells], dtype=pl.Float64)
    # A workbook keeps every number as a float.
    if ((numbers == numbers.round()) & (numbers.abs() <= 2**53)).all():
        return numbers.cast(pl.Int64)
    return numbers


def _text(cell: object) -> str | None:
    """None for an empty cell or an error value."""
    match cell:
        case str():
            return cell
        case bool():
            return str(cell).lower()
        case float() | int():
            return repr(cell).removesuffix(".0")
        case datetime():
            return cell.isoformat(" ", "milliseconds" if cell.microsecond else "seconds")
        case date():
            return f"{cell} 00:00:00"
        # A workbook keeps times and durations as dates too, and counts a 29 February 1900.
        case time():
            return _text(datetime.combine(_DAY_ZERO, cell))
        case timedelta():
            try:
                return _text(_DAY_ZERO + cell - timedelta(days=cell.days >= 60))
            except OverflowError:
                return str(cell)
    return None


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
