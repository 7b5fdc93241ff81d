"""A gate knows a language only through its `units`."""

import pytest
from support.gated import note_reader
from support.made_run import SECURE, MadeRun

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
