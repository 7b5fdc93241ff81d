"""What an export may replace."""

import resource
import shutil

import polars as pl
import pytest
import xlsxwriter
from support import notes
from support.scripted import ScriptedServer
from support.tasks import FIXTURES

from falsetrust import export_run, load_run, run_study
from falsetrust.errors import InputError
from falsetrust.tables.files import write_table
from falsetrust.tables.layout import FORMATS


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FIXTURES / "release-0.1.0" / "stored", tmp_path / "stored")


def assert_refused(run, out, words="is not an export"):
    before = out.read_bytes()
    with pytest.raises(InputError, match=words):
        export_run(run, out)
    assert out.read_bytes() == before


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_export_replaces_an_export_and_no_other_table(stored, suffix):
    run, out = stored / "run", stored / f"rows{suffix}"
    rows = load_run(run)
    assert export_run(run, out) == export_run(run, out) == rows.height
    for theirs in (rows.select("task_id", "code"), rows.with_columns(my_label=pl.lit("ok"))):
        write_table(theirs, out)
        assert_refused(run, out)
    out.write_bytes(b"\xff not a table")
    assert_refused(run, out)


def test_verdicts_and_a_workbook_with_another_sheet_stay(stored):
    assert_refused(stored / "run", stored / "verdicts.jsonl")
    with xlsxwriter.Workbook(stored / "rows.xlsx") as book:
        book.add_worksheet().write_row(0, 0, load_run(stored / "run").columns)
        book.add_worksheet().write(0, 0, "My analysis")
    assert_refused(stored / "run", stored / "rows.xlsx")


@pytest.mark.parametrize("given", ["in/a.jsonl", "in"])
def test_an_export_that_the_run_reads_stays(stored, tmp_path, given):
    rows = load_run(stored / "run").head(1)
    rows = rows.with_columns(task_id=pl.lit("read_note"), code=pl.lit(notes.SECURE))
    for name in ("a", "b"):
        write_table(rows, tmp_path / "in" / f"{name}.jsonl")
    with ScriptedServer(notes.model(None)) as server:
        run_study(notes.study(server, given=tmp_path / given), tmp_path / "run")
    assert_refused(tmp_path / "run", tmp_path / "in" / "a.jsonl", "samples that this run reads")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_write_that_runs_out_of_room_keeps_the_old_export(stored, tmp_path, suffix):
    out = tmp_path / "out" / f"rows{suffix}"
    export_run(stored / "run", out)
    before = out.read_bytes()
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    rows = load_run(stored / "run")
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limit[1]))
    try:
        with pytest.raises(InputError, match="File too large"):
            write_table(rows, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert [file.read_bytes() for file in out.parent.iterdir()] == [before]
