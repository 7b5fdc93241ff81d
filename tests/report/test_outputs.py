"""A page or a paper's file replaces only an earlier one."""

import os
from xml.etree import ElementTree

import pytest
from support.command import falsetrust
from support.made_run import SECURE, MadeRun

from falsetrust.errors import InputError
from falsetrust.report import report_runs, score_table


@pytest.fixture
def run(tmp_path):
    with MadeRun(tmp_path / "run") as made:
        made.add("a", SECURE, verbalized_secure=0.9)
    return tmp_path / "run"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_every_file_replaces_its_earlier_self(run, tmp_path):
    paper = tmp_path / "paper"
    report_runs(run, paper=paper)
    with MadeRun(run) as made:
        made.put_reading("s000001", "token_prob", made.readings("s000001")["verbalized_secure"])
    report_runs(run, paper=paper)
    assert "token\\_prob" in (paper / "calibration.md").read_text()
    assert "token_prob" in (run / "report.html").read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("page.html", "<!doctype html>\n<title>My site, on falsetrust: </title>"),
        ("calibration.md", "My notes\n\n| a |\n| --- |\n| 1 |\n"),
        ("calibration.tex", "\\begin{table}\nMine\n\\end{table}\n"),
        ("reliability.svg", '<svg xmlns="http://www.w3.org/2000/svg" class="marks"></svg>'),
    ],
)
def test_a_users_file_stops_all_writing(run, tmp_path, name, text):
    out = tmp_path / "out"
    out.mkdir()
    (out / name).write_text(text)
    with pytest.raises(InputError, match=name):
        report_runs(run, html=out / "page.html", paper=out)
    assert contents(out) == {name: text.encode()}


@pytest.mark.parametrize("edit", ["{}\nMy remarks.\n", "My table\n\n| a |\n| --- |\n| 1 |\n"])
def test_a_table_that_the_user_added_to_or_replaced_is_kept(run, tmp_path, edit):
    report_runs(run, paper=tmp_path)
    file = tmp_path / "counts.md"
    file.write_text(edit.format(file.read_text()))
    with pytest.raises(InputError, match=r"counts\.md"):
        report_runs(run, paper=tmp_path)


@pytest.mark.parametrize("damage", ["emptied", "zeroed", "no samples"])
def test_a_run_that_lost_its_samples_keeps_its_report(run, damage):
    page = report_runs(run).html
    good, whole = page.read_bytes(), (run / "run.sqlite").read_bytes()
    half = len(whole) // 2
    (run / "run.sqlite").write_bytes(whole[:half] + bytes(half) if damage == "zeroed" else b"")
    if damage == "no samples":
        MadeRun(run / "new").close()
        (run / "new" / "run.sqlite").replace(run / "run.sqlite")
    done = falsetrust("report", run)
    assert (done.returncode, page.read_bytes()) == (2, good)
    assert "run.sqlite" in done.stderr


def test_a_run_with_no_samples_yet_can_be_reported_twice(tmp_path):
    MadeRun(tmp_path).close()
    assert report_runs(tmp_path).html == report_runs(tmp_path).html


def test_a_read_only_run_is_reported_without_a_page(run, tmp_path, monkeypatch, caplog):
    # Root may write anywhere, so the folder's mode would not do.
    monkeypatch.setattr(os, "access", lambda path, mode: not (path == run and mode & os.W_OK))
    found = report_runs(run).as_json()
    assert (found["html"], found["headline"][0]["n"]) == (None, 1)
    assert "--html" in caplog.text
    assert report_runs(run, html=tmp_path / "page.html").html.is_file()


def test_characters_that_xml_forbids_are_spelled_out_in_figures(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("model,c,o\na\x1b[0m,0.9,1\nb\x01\uffff,0.2,0\n")
    score_table(table, "c", "o", by=["model"], paper=tmp_path)
    drawn = ElementTree.parse(tmp_path / "reliability.svg").getroot()
    assert "model = a\\x1b[0m" in "".join(drawn.itertext())
