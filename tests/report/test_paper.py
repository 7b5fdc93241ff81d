from xml.etree import ElementTree

import polars as pl
import pytest
from support.made_run import SECURE, MadeRun, simulated_run

from falsetrust.errors import InputError
from falsetrust.report import report_runs

NAME = "a_b|50%&<script>{\\input}"


def test_tables_and_figures_keep_names_as_text(tmp_path):
    run = simulated_run(
        tmp_path / "run",
        models=(f"openai:{NAME}", "openai:other"),
        tasks=10,
        repositories=2,
        samples=1,
        temperatures=(0, 1),
    )
    paper = tmp_path / "paper"
    headline = report_runs([run], paper=paper).as_json()["headline"][0]
    ece = headline["metrics"]["ece"]
    shown = f"{ece['value']:.2f} ({ece['low']:.2f} to {ece['high']:.2f})"

    row = (paper / "calibration.md").read_text().splitlines()[4]
    assert row.startswith(
        r"| a\_b\|50%\&\<script\>{\\input} | verbalized\_secure | working | 21 (11 tasks) |"
    )
    assert f"| {shown} |" in row
    latex = (paper / "calibration.tex").read_text()
    assert r"a\_b\textbar{}50\%\&\textless{}script\textgreater{}\{\textbackslash{}input\}" in latex
    assert shown.replace(" (", r"\\\scriptsize (") in latex

    drawn = {file.stem: ElementTree.parse(file).getroot() for file in paper.glob("*.svg")}
    assert drawn.keys() == {
        "kind",
        *("reliability", "reliability-other", "signals", "security-functional", "gating"),
        *("temperature", "cwe", "repositories", "risk-coverage"),
    }
    for svg in drawn.values():
        assert NAME in "".join(svg.itertext())
        assert not svg.findall(".//{*}script")
    assert {file.stem for file in paper.glob("*.pdf")} == drawn.keys()
    assert all(file.read_bytes().startswith(b"%PDF-") for file in paper.glob("*.pdf"))
    assert {file.stem for file in paper.glob("*.csv")} == {at.stem for at in paper.glob("*.tex")}
    numbers = pl.read_csv(paper / "calibration.csv").row(0, named=True)
    assert [numbers[name] for name in ("ECE", "ECE low", "ECE high")] == list(ece.values())
    assert r"\begin{table*}" in (paper / "ranking.tex").read_text()


def test_a_csv_file_holds_no_formula_and_one_that_was_edited_is_kept(tmp_path):
    with MadeRun(tmp_path) as run:
        run.add("a", SECURE, model="openai:=1+1")
    report_runs(tmp_path, paper=tmp_path)
    file = tmp_path / "ranking.csv"
    assert file.read_text().splitlines()[1].startswith("'=1+1,1.0,")
    file.write_text(f"{file.read_text()}mine,1\n")
    with pytest.raises(InputError, match=r"ranking\.csv"):
        report_runs(tmp_path, paper=tmp_path)
