import random
import zipfile

import polars as pl
import pytest
import xlsxwriter
from support.tables import read_table

from falsetrust.errors import InputError
from falsetrust.tables.files import write_table
from falsetrust.tables.predictions import read_predictions

EXPECTED = [(0.85, True, "a"), (0.3, False, "b"), (None, True, "b")]
SAVED = {
    "clean.csv": "p,ok,task\n0.85,1,a\n0.3,0,b\n,1,b\n",
    "european.csv": "\ufeffP;OK;Task\r\n0,85;WAHR;a\r\n0,3;FALSCH;b\r\n;WAHR;b\r\n",
    "titled.csv": "sep=;\nResults, June;;\n\np;ok;task\n;;\n85%;yes;a\n\n30 %;No;b\n;Y;b\n;;\n",
    "typed.CSV": "p , ok , task\n .85, TRUE, a \n3e-1, false, b\n , true, b",
    "r.csv": '"","p","ok","task"\n"1",0.85,TRUE,"a"\n"2",0.3,FALSE,"b"\n"3",NA,TRUE,"b"\n',
    "quoted.csv": 'p,ok,task,\r"0,85",1.0,a,\r"0,3",0.0,b\r,1.0,b,,\r',
    "tabs.tsv": "task\tok\tp\na\t1\t0.85\nb\t0\t0.3\nb\t1\n",
    "lines.jsonl": '\ufeff{"p": "85%", "ok": true, "task": "a"}\n\n'
    '{"P": 0.3, "OK": 0, "task": "b", "other": {}}\n{"p": NaN, "ok": "yes", "task": "b"}',
}


def saved(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


def workbook(tmp_path, **sheets):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for at, cell in enumerate(row, 1):
                    if str(cell).startswith("#"):
                        sheet.write_formula(number, at, "=1/0", None, cell)
                    else:
                        sheet.write(number, at, cell)
    return tmp_path / "t.xlsx"


def rows(path):
    read = read_predictions(path, "p", "ok", "task")
    return list(zip(read.confidence, read.outcome, read.cluster, strict=True))


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    assert rows(saved(tmp_path, SAVED[name], name)) == EXPECTED


@pytest.mark.parametrize(
    "body",
    [
        [[0.85, True, "a"], [], [0.3, False, "b"], [None, True, "b"]],
        [["85%", "yes", "a"], [0.3, False, "b"], [" ", 1, "b"]],
        [[0.85, True, "a"], [0.3, 0, "b"], ["#N/A", 1, "b"]],
    ],
)
def test_a_workbook_with_a_title_and_notes(tmp_path, body):
    data = [[], ["Results"], [], ["P", "OK", "Task"], *body]
    assert rows(workbook(tmp_path, notes=[["Read me"]], blank=[], data=data)) == EXPECTED


def test_an_empty_column_is_read_without_a_warning(tmp_path, caplog):
    data = [["p", "unused", "ok", "task"], [0.5, None, True, "a"]]
    assert rows(workbook(tmp_path, data=data)) == [(0.5, True, "a")]
    assert caplog.text == ""


def test_parquet_with_narrow_types(tmp_path):
    schema = {"p": pl.Float32, "ok": pl.Int8, "task": pl.Categorical}
    frame = pl.DataFrame(EXPECTED, list(schema), orient="row").cast(schema)
    write_table(frame, tmp_path / "t[1].parquet")
    assert rows(tmp_path / "t[1].parquet") == EXPECTED


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        ("Title\n\np,ok\n0.5,1\n\nhigh,1\n", None, "row 6, column 'p': 'high' is not a conf"),
        ('p,ok,note\n0.5,1,"a\nb"\n0.5,2,\n', None, "row 3, column 'ok': '2' is not an outcome"),
        ("p,ok\n0.5,1\n85,1\n", None, "row 3, column 'p': '85' is above 1.*--scale"),
        ("p,ok\n85,1\n", 10, "row 2.*--scale"),
        ("p,ok\n0.85,1\n", 100, "already lies from 0 to 1"),
        ("p;ok\n1,000;1\n", 1000, "ambiguous"),
        ("p,ok\n0.5,1\n", 0, "--scale is 0"),
        ("p,ok\n-0.1,1\n", None, "below 0"),
        ("p,ok\n120%,1\n", None, "above 100%"),
        ("p,ok\ninf,1\n", None, "not a confidence"),
        ("p,ok\n0,85,1\n", None, "row 2 has 3 cells"),
        ('p,ok\n0.5,1\n"0.5,1\n0.5,1\n', None, "row 3 has a broken quote"),
        ("Title\nprob;ok\n0.5;1\n", None, "no column 'p'. Its columns are 'prob', 'ok'"),
        ("p,ok,p\n0.5,1,0.5\n", None, "2 columns named 'p'"),
        ("\n\n", None, "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, scale, message):
    with pytest.raises(InputError, match=message):
        read_predictions(saved(tmp_path, text), "p", "ok", scale=scale)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", b'{"p": 1, "ok": 1}\n\n{"p": [1], "ok": 1}', "line 3, column 'p'"),
        ("t.jsonl", b'{"p": 1, "ok": 1}\n{"p": 1,', "line 2 is not JSON"),
        ("t.jsonl", b"[1]", "line 1 is not a JSON object"),
        ("t.csv", "p,ok\n1,1\n".encode("utf-16"), "not UTF-8"),
        ("t.xlsx", b"p,ok", "not a workbook"),
        ("t.parquet", b"p,ok", "not a Parquet file"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_predictions(tmp_path / name, "p", "ok")


@pytest.mark.parametrize("cell", ["high", "None"])
def test_a_workbook_fault_has_the_sheets_own_row(tmp_path, cell):
    path = workbook(tmp_path, data=[[], ["Title"], ["p", "ok"], [0.5, 1], [], [cell, 1]])
    with pytest.raises(InputError, match="row 6, column 'p'"):
        read_predictions(path, "p", "ok")


def test_two_sheets_with_the_columns_are_ambiguous(tmp_path):
    sheet = [["p", "ok"], [0.5, 1]]
    with pytest.raises(InputError, match="'june', 'july'"):
        read_predictions(workbook(tmp_path, june=sheet, july=sheet), "p", "ok")


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")


def test_scale_applies_to_bare_numbers_only(tmp_path):
    read = read_predictions(saved(tmp_path, "p,ok\n7,1\n1,1\n30%,0\n"), "p", "ok", scale=10)
    assert read.confidence.to_list() == [0.7, 0.1, 0.3]


def test_groups_are_ordered_typed_and_keep_rows_with_no_key(tmp_path):
    text = "p;ok;index;v\n1;1;10;3.1\n1;0;0,5;3.10\n0;1;;3.1\n1;1;10;3.1\n"
    read = read_predictions(saved(tmp_path, text), "p", "ok", by=["index", "v"])
    assert [(key, len(part.outcome)) for key, part in read.groups()] == [
        ({"index": 0.5, "v": "3.10"}, 1),
        ({"index": 10, "v": "3.1"}, 2),
        ({"index": None, "v": "3.1"}, 1),
    ]


@pytest.mark.parametrize(
    ("cells", "keys"), [(["3.10", "3.9"], ["3.10", "3.9"]), (["0.20", "0.25"], [0.2, 0.25])]
)
def test_a_version_keeps_its_zero_and_a_padded_number_does_not(tmp_path, cells, keys):
    (tmp_path / "t.csv").write_text("p,y,v\n" + "".join(f"1,1,{cell}\n" for cell in cells))
    assert read_predictions(tmp_path / "t.csv", "p", "y", by=["v"]).by["v"].to_list() == keys


def test_code_keeps_its_spaces_quotes_and_line_ends(tmp_path):
    text = 'Task_ID;Code;Note;\n007;"    x = ""a;b""\r\n\r\n    y\n";;\n008;    pass;n;\n'
    assert read_table(saved(tmp_path, text), ["task_id"], ["code", "reply"]).to_dicts() == [
        {"task_id": "007", "code": '    x = "a;b"\r\n\r\n    y\n', "Note": None},
        {"task_id": "008", "code": "    pass", "Note": "n"},
    ]


def test_shares_among_whole_marks_are_not_scaled_down(tmp_path):
    with pytest.raises(InputError, match=r"row 3.*'0\.85' could be out of 1"):
        read_predictions(saved(tmp_path, "p,ok\n90,1\n0.85,0\n80,1\n"), "p", "ok", scale=100)


def test_a_task_written_as_missing_is_missing(tmp_path):
    assert rows(saved(tmp_path, "p,ok,task\n0.5,1,NA\n0.5,1,a\n"))[0] == (0.5, True, None)


def test_one_column_may_be_named_in_two_spellings(tmp_path):
    file = saved(tmp_path, '{"p": 0.5, "ok": 1, "task": "a"}', "t.jsonl")
    read = read_predictions(file, "p", "ok", "task", by=["Task"])
    assert (read.cluster.to_list(), read.by.rows()) == (["a"], [("a",)])


def formulas(tmp_path, results, rewrite=lambda part: part):
    """Column C, `p`, holds formulas with these stored results. The table starts at B2."""
    with xlsxwriter.Workbook(tmp_path / "draft.xlsx") as book:
        book.add_worksheet("notes")
        sheet = book.add_worksheet("data")
        sheet.write_row("B2", ["ok", "p", "unused"])
        sheet.write_row("B3", [1, 0.5, "=1+1"])
        for row, result in enumerate(results, 3):
            sheet.write(row, 1, 1)
            sheet.write_formula(row, 2, "=B3/2", None, result)
    with (
        zipfile.ZipFile(tmp_path / "draft.xlsx") as draft,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as saved,
    ):
        for name in draft.namelist():
            saved.writestr(name, rewrite(draft.read(name)))
    return tmp_path / "t.xlsx"


def as_excel_saves_it(part):
    return part.replace(b' fullCalcOnLoad="1"', b"")


@pytest.mark.parametrize(
    ("results", "rewrite", "cell"),
    [
        ([0, 0], bytes, "C4"),
        ([0.5, ""], bytes, "C5"),
        ([""], lambda part: as_excel_saves_it(part).replace(b"<v></v>", b""), "C4"),
    ],
)
def test_a_formula_that_was_never_calculated_is_named(tmp_path, results, rewrite, cell):
    with pytest.raises(InputError, match=f"cell {cell}, column 'p': .* never calculated"):
        read_predictions(formulas(tmp_path, results, rewrite), "p", "ok")


@pytest.mark.parametrize(("results", "rewrite"), [([0, 0], as_excel_saves_it), ([0, 0.25], bytes)])
def test_a_calculated_formula_is_read_even_where_it_is_0(tmp_path, results, rewrite):
    read = read_predictions(formulas(tmp_path, results, rewrite), "p", "ok")
    assert read.confidence.to_list() == [0.5, *results]


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:D1", "Results")
        sheet.write_row("B3", ["task", "p", "ok"])
        sheet.merge_range("B4:B5", "a")
        sheet.merge_range("B7:B8", "b")
        sheet.write_column("C4", [0.1, 0.2, 0.3, 0.4, 0.5])
        sheet.merge_range("D4:D8", True)
    assert rows(tmp_path / "t.xlsx") == [
        (0.1, True, "a"),
        (0.2, True, "a"),
        (0.3, True, None),
        (0.4, True, "b"),
        (0.5, True, "b"),
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [("alpha", "ALPHA"), ("caf\xe9", "cafe\u0301"), ("a b", "a\xa0 b"), ("gpt", "\u200bg\uff50t")],
)
def test_two_spellings_are_one_name_and_are_named(tmp_path, caplog, first, second):
    file = saved(tmp_path, f"p,ok,m\n1,1,{first}\n1,1,other\n1,1,{second}\n1,1,\n")
    read = read_predictions(file, "p", "ok", cluster="m", by=["m"])
    assert read.cluster.to_list() == read.by["m"].to_list() == [first, "other", first, None]
    assert f"{first!a} and {second!a}" in caplog.text


@pytest.mark.parametrize(
    "cells", [["0.7", "70%", "72.5"], ["0.7", "72.5"], [*(n + 0.5 for n in range(100)), *[0.9] * 9]]
)
def test_shares_among_marks_with_decimals_are_not_scaled_down(tmp_path, cells):
    file = saved(tmp_path, "p,ok\n" + "".join(f"{cell},1\n" for cell in cells))
    with pytest.raises(InputError, match=r"row 2.*already lies from 0 to 1"):
        read_predictions(file, "p", "ok", scale=100)


@pytest.mark.parametrize("scale", [10, 100, 1000])
@pytest.mark.parametrize("shape", [(1, 1), (0.3, 0.3)])
def test_the_low_end_of_a_fine_scale_is_read(tmp_path, scale, shape):
    draw = random.Random(0)
    shares = [draw.betavariate(*shape) for _ in range(2000)]
    file = saved(tmp_path, "p,ok\n" + "".join(f"{share * scale},1\n" for share in shares))
    read = read_predictions(file, "p", "ok", scale=scale)
    assert read.confidence.to_list() == pytest.approx(shares)


def test_inspects_scores_are_outcomes_and_a_partial_one_is_not(tmp_path):
    read = read_predictions(saved(tmp_path, "p,ok\n1,C\n1,I\n1,N\n"), "p", "ok")
    assert read.outcome.to_list() == [True, False, False]
    with pytest.raises(InputError, match="'P' is not an outcome"):
        read_predictions(saved(tmp_path, "p,ok\n1,P\n"), "p", "ok")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_further_and_optional_columns_follow_their_rows(tmp_path, suffix):
    columns = {"p": [1, 0], "q": ["50%", None], "ok": [1, 0], "m": ["b", "a"]}
    write_table(pl.DataFrame(columns | {"note": [None, "x"]}), tmp_path / f"t{suffix}")
    read = read_predictions(
        tmp_path / f"t{suffix}", "p", "ok", by=["m"], more=["q"], optional=["ok", "note", "absent"]
    )
    assert [(part.more.to_dicts(), part.optional.to_dicts()) for _, part in read.groups()] == [
        ([{"q": None}], [{"ok": False, "note": "x"}]),
        ([{"q": 0.5}], [{"ok": True, "note": None}]),
    ]
