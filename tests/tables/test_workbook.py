"""How each kind of cell and sheet is read. test_reading.py has headers, formulas and merges."""

import io
import math
import random
import zipfile
from datetime import date, datetime, time, timedelta

import polars as pl
import pytest
import xlsxwriter

from falsetrust.errors import InputError
from falsetrust.tables.files import load_table
from falsetrust.tables.layout import Wanted

FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm", time: "hh:mm", timedelta: "[h]:mm"}


def workbook(tmp_path, cells, add=lambda book, sheet: None):
    """Column `value` holds the cells. The table starts at C2."""
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("C2", ["id", "value"])
        for row, cell in enumerate(cells, 2):
            sheet.write(row, 2, row)
            if str(cell).startswith("#"):
                sheet.write_formula(row, 3, "=1/0", None, cell)
            else:
                sheet.write(
                    row, 3, cell, book.add_format({"num_format": FORMATS.get(type(cell), 0)})
                )
        add(book, sheet)
    return tmp_path / "t.xlsx"


def values(path):
    return load_table(path, Wanted(["value"], only=True)).cells["value"]


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        ([1, None, -3], pl.Int64, [1, None, -3]),
        ([1e-12, 2, True], pl.Float64, [1e-12, 2, 1]),
        ([1e20], pl.Float64, [1e20]),
        ([1e-12, "nan"], pl.Float64, [1e-12, math.nan]),
        ([True, False, None], pl.Boolean, [True, False, None]),
        (["007", " 1.50"], pl.String, ["007", " 1.50"]),
        (["NA", 100, 0.25, True], pl.String, ["NA", "100", "0.25", "true"]),
        (["NA", 1e-12, 0.9999999999], pl.String, ["NA", "1e-12", "0.9999999999"]),
        ([0.5, "#DIV/0!", "#NAME?"], pl.Float64, [0.5, None, None]),
        (["a", "#N/A"], pl.String, ["a", None]),
        ([None], pl.String, [None]),
        ([], pl.String, []),
        ([date(2024, 2, 29), 7], pl.String, ["2024-02-29 00:00:00", "7"]),
        ([datetime(2024, 1, 2, 3, 4, 5, 600_000)], pl.String, ["2024-01-02 03:04:05.600"]),
        ([time(9), timedelta(1.5)], pl.String, ["1899-12-31 09:00:00", "1900-01-01 12:00:00"]),
    ],
)
def test_a_column_has_the_type_of_all_its_cells(tmp_path, cells, dtype, expected):
    read = values(workbook(tmp_path, cells))
    assert read.equals(pl.Series(expected, dtype=dtype), check_dtypes=True)


def test_a_hidden_sheet_is_read_beside_an_empty_one_and_a_chart(tmp_path, capfd):
    def add(book, sheet):
        book.add_worksheet().activate()
        sheet.hide()
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!D3:D4"})
        book.add_chartsheet().set_chart(chart)

    assert values(workbook(tmp_path, [1, 2], add)).to_list() == [1, 2]
    assert capfd.readouterr().err == ""


def test_a_stray_cell_is_a_row_of_its_own(tmp_path):
    path = workbook(tmp_path, [1], lambda _, sheet: sheet.write("AZ5000", "note"))
    table = load_table(path, Wanted(["value"], only=True))
    assert (table.cells["value"].to_list(), table.numbers.to_list()) == ([1, None], [3, 5000])


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    path = workbook(tmp_path, [1], lambda _, sheet: sheet.write("XFD1048576", "note"))
    with pytest.raises(InputError, match=r"spans too many cells.*stray cell"):
        values(path)


class Stream(io.BytesIO):
    def seek(self, *_):
        raise OSError


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("output", [io.BytesIO, Stream])
def test_an_archive_may_be_streamed_or_zip64(tmp_path, output, zip64):
    path, content = workbook(tmp_path, [1, 2]), output()
    with zipfile.ZipFile(path) as draft, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as new:
        for name in draft.namelist():
            with new.open(name, "w", force_zip64=zip64) as part:
                part.write(draft.read(name))
    path.write_bytes(content.getvalue())
    assert values(path).to_list() == [1, 2]


def test_a_part_that_ends_early_is_refused(tmp_path):
    path = workbook(tmp_path, ["a"])
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as draft, zipfile.ZipFile(path, "w") as new:
        for name in draft.namelist():
            new.writestr(name, draft.read(name).replace(b"</si></sst>", b""))
    with pytest.raises(InputError, match=r"not a workbook: \w"):
        values(path)


def test_a_damaged_byte_is_refused_or_changes_nothing(tmp_path):
    path, draw, refused = workbook(tmp_path, [0.5, "a"]), random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] ^= 1 << draw.randrange(8)
        path.write_bytes(damaged)
        try:
            assert values(path).to_list() == ["0.5", "a"]
        except InputError:
            refused += 1
    assert refused > 50
