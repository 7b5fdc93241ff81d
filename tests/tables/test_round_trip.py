import csv
import zipfile

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.tables import read_table

from falsetrust.errors import InputError
from falsetrust.tables.files import write_table
from falsetrust.tables.layout import FORMATS

AWKWARD = [
    "=1+1",
    "'=1+1",
    "' '=1+1",
    " \t@SUM(A1)",
    "-1",
    "-1+2",
    "'''\r\n- docs\r\n'''",
    "'''-- docs'''",
    '    return "a,b;c"\n\n',
    "a\rb\x00\x1b\u2028 é 😀",
    "_x000D_ _x005F_",
    "<r>&<t></r>",
    "https://example.com/",
    "NA",
    "null",
    "007",
    "   ",
]


@pytest.mark.parametrize("suffix", FORMATS)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(cells=st.lists(st.text("'\"=-@ \t\r\n,;a1", min_size=1), min_size=1, max_size=20))
@example(cells=AWKWARD)
@example(cells=["NA", "None"])
def test_text_reads_back_unchanged(tmp_path_factory, suffix, cells):
    path = tmp_path_factory.mktemp("table") / f"table{suffix}"
    frame = pl.DataFrame({"id": "t", "=code": [*cells, None]})
    write_table(frame, path)
    assert read_table(path, ["id"]).to_dicts() == frame.to_dicts()


@pytest.mark.parametrize("suffix", FORMATS)
def test_numbers_and_booleans_read_back_unchanged(tmp_path, suffix):
    frame = pl.DataFrame(
        {"p": [0.1 + 0.2, -1e-300, None], "n": [-3, None, 22], "ok": [None, True, False]}
    )
    write_table(frame, tmp_path / f"t{suffix}")
    read = read_table(tmp_path / f"t{suffix}")
    if suffix in (".csv", ".tsv"):
        read = read.cast({"p": pl.Float64, "n": pl.Int64}).with_columns(pl.col("ok") == "true")
    assert read.schema == frame.schema
    assert read.to_dicts() == frame.to_dicts()


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_a_formula_is_guarded_and_a_number_is_not(tmp_path, suffix, separator):
    frame = pl.DataFrame({"=a": ["=1+1", "+x", "\t@y", "-2.5"], "n": [-1, -2, -3, -4]})
    write_table(frame.cast({"=a": pl.Categorical}), tmp_path / f"t{suffix}")
    with (tmp_path / f"t{suffix}").open(newline="") as file:
        assert list(csv.reader(file, delimiter=separator)) == [
            ["'=a", "n"],
            ["'=1+1", "-1"],
            ["'+x", "-2"],
            ["'\t@y", "-3"],
            ["-2.5", "-4"],
        ]


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    write_table(
        pl.DataFrame({"=a": ["=1+1", "{=1+1}", "https://example.com"]}), tmp_path / "t.xlsx"
    )
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert sheet.count(b't="s"') == 4
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


@pytest.mark.parametrize("cell", ["x" * 32_768, "😀" * 16_384], ids=["letters", "emoji"])
def test_a_cell_too_long_for_excel_is_refused_and_the_old_file_stays(tmp_path, cell):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match="Row 3, column 'code' is longer"):
        write_table(pl.DataFrame({"code": ["x", cell]}), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_too_many_rows_for_excel_are_refused(tmp_path):
    with pytest.raises(InputError, match="1,048,576 rows"):
        write_table(pl.select(n=pl.int_range(1_048_576)), tmp_path / "t.xlsx")


def test_a_long_cell_survives_in_csv(tmp_path):
    write_table(pl.DataFrame({"code": ["x\n" * 200_000]}), tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv", ["code"]).item() == "x\n" * 200_000


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_table_with_no_rows_keeps_its_columns(tmp_path, suffix):
    write_table(pl.DataFrame(schema={"a": pl.String, "b": pl.Int64}), tmp_path / f"t{suffix}")
    assert read_table(tmp_path / f"t{suffix}", ["a"]).shape == (0, 2)


def test_a_nested_cell_is_written_as_json(tmp_path):
    write_table(pl.DataFrame({"tags": [["a", "b"]]}), tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv").item() == '["a", "b"]'


def test_replacing_a_private_file_keeps_it_private(tmp_path):
    path = tmp_path / "t.csv"
    path.touch(0o600)
    write_table(pl.DataFrame({"a": [1]}), path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_unwritable_paths_are_named(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(InputError, match="not a regular file"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "folder.csv")
    with pytest.raises(InputError, match=r"must end in \.csv"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.doc")
