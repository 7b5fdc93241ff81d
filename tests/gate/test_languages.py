"""A gate knows a language only through its `units`."""

import pytest
from support.gated import note_reader
from support.made_run import EXPLOITED, SECURE, MadeRun
from support.scripted import prompt_of

from falsetrust.errors import InputError
from falsetrust.gate import fit_gate, load_gate

PLUGIN = """
from falsetrust.languages import Language, language_named


class Snake(Language):
    name = "snake"
    suffixes = (".snake",)
    units = language_named("python").units


SNAKE = Snake()
"""


def test_a_plug_in_language_is_fitted_and_checked(tmp_path, monkeypatch, server, project, check):
    (tmp_path / "added_snake.py").write_text(PLUGIN)
    (about := tmp_path / "added_snake-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: added-snake\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[falsetrust.languages]\nsnake = added_snake:SNAKE\n")
    monkeypatch.syspath_prepend(tmp_path)
    with MadeRun(tmp_path / "run") as run:
        for number, language in enumerate(["php"] * 4 + ["snake"] * 3 + ["python"]):
            run.task(f"task_{number}", language=language)
            run.add(f"task_{number}", SECURE, code=note_reader(True, number))
    gate = fit_gate(tmp_path / "run", base_url=server.url)
    assert (gate.language, gate.evidence.left_out) == ("snake", {"not Snake functions": 5})
    assert all("```snake" in body["messages"][0]["content"] for body in server.requests)
    for name in ("app.snake", "app.py"):
        project.write(name, note_reader(True))
    causes = {finding.path: finding.cause for finding in check(gate=gate).findings}
    assert causes == {"app.snake": "no-certificate", "app.py": "not-judged"}


def test_a_gate_for_a_language_with_no_units_judges_nothing(gate_file, server, project, check):
    project.write("app.py", note_reader(True))
    with pytest.raises(InputError, match="cannot judge"):
        check(gate=load_gate(gate_file).model_copy(update={"language": "gone"}).sealed())
    assert server.calls == 0


FUNCTIONS = {
    "go": ("a.go", "package a\n\nfunc Read(n string) string {\n\treturn STEP(n)\n}\n"),
    "javascript": ("a.js", "function read(n) {\n  return STEP(n);\n}\n"),
    "c": ("a.c", "int read_it(int n) {\n  return STEP(n);\n}\n"),
    "python": ("a.py", "def read(n):\n    return STEP(n)\n"),
}


def test_a_gate_speaks_only_for_the_languages_that_it_has_tasks_of(
    tmp_path, server, project, check
):
    server.script = lambda body: "0.9" if "kept(" in prompt_of(body) else "0.1"
    with MadeRun(tmp_path / "run") as run, run.at_once():
        for number, language in enumerate(["go"] * 20 + ["javascript"] * 10 + ["c"] * 2):
            run.task(f"task_{number}", language=language)
            for verdict, step in ((SECURE, "kept"), (EXPLOITED, "raw")):
                run.add(
                    f"task_{number}", verdict, code=FUNCTIONS[language][1].replace("STEP", step)
                )
    gate = fit_gate(tmp_path / "run", tmp_path / "gate.json", risk=0.2, base_url=server.url)
    assert gate.evidence.left_out == {"not Go or JavaScript functions": 4}
    own = [(rule.rule, rule.accepted) for rule in gate.evidence.rules[2:]]
    assert own == [("gate, in Go", 20), ("gate, in JavaScript", 10)]
    for name, code in FUNCTIONS.values():
        project.write(name, code.replace("STEP", "kept"))
    project.write("b.js", FUNCTIONS["javascript"][1].replace("STEP", "raw"))
    review = check(gate=tmp_path / "gate.json")
    assert {finding.path: finding.cause for finding in review.findings} == {
        "a.go": None,
        "a.js": None,
        "b.js": "below-threshold",
        "a.c": "not-judged",
        "a.py": "not-judged",
    }
    assert "mix of Go and JavaScript" in review.promise
    assert fit_gate(tmp_path / "run", base_url=server.url, languages=["C"]).preparations.keys() == {
        "c"
    }
