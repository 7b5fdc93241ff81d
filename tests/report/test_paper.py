from xml.etree import ElementTree

from support.made_run import simulated_run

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
        *("reliability", "reliability-other", "signals", "security-functional", "gating"),
        *("temperature", "cwe", "repositories", "risk-coverage"),
    }
    for svg in drawn.values():
        assert NAME in "".join(svg.itertext())
        assert not svg.findall(".//{*}script")
