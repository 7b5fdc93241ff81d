import polars as pl
import pytest
import xlsxwriter

from falsetrust.errors import InputError
from falsetrust.tables import read_predictions, read_table, write_table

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
