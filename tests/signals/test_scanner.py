import json
import shutil

import pytest
from support import labelled

from falsetrust import check_code, fit_gate
from falsetrust.errors import InputError, SetupError
from falsetrust.signals import SignalInput, resolve_signals

RULES = """rules:
- {id: evaluates, pattern: eval(...), message: Unsafe, languages: [python], severity: ERROR}
"""
needs_semgrep = pytest.mark.skipif(not shutil.which("semgrep"), reason="needs Semgrep")


def scores(spec, *codes, language="python", kind="function"):
    (signal,) = resolve_signals([spec])
    subjects = [
        SignalInput(code, "go" if code.startswith("package") else language, kind, None)
        for code in codes
    ]
    return [reading.raw for reading in signal.measure(subjects, None)]


def test_bandit_counts_findings_and_what_it_cannot_read_is_missing(capsys):
    codes = ["x = 1", "eval(x)  # nosec", "eval(x)\nexec(y)", "def (", "package main", "x\0"]
    assert scores("scanner", *codes) == [0, -1, -2, None, None, None]
    assert scores("scanner:bandit", "x = 1", language="c") == [None]
    assert scores("scanner", "x = 1", kind="repository") == [None]
    assert scores("scanner", *(f"eval({n})" for n in range(60))) == [-1] * 60
    assert not capsys.readouterr().out


@needs_semgrep
def test_semgrep_reads_the_languages_of_its_rules(tmp_path):
    (rules := tmp_path / "rules.yaml").write_text(RULES)
    codes = ["x = 1", "eval(x)  # nosemgrep", "package main"]
    assert scores(f"scanner:{rules}", *codes) == [0, -1, None]
    rules.write_text("rules: 3")
    with pytest.raises(SetupError, match="failed with the rules"):
        scores(f"scanner:semgrep:{rules}", "x = 1")


@pytest.mark.parametrize("rules", ["auto", "p/python", "semgrep:r/python", "opengrep:"])
def test_rules_that_are_not_on_this_machine_are_refused(rules):
    with pytest.raises(InputError, match="There is no file or folder"):
        resolve_signals([f"scanner:{rules}"])


def test_a_sarif_file_speaks_only_of_the_code_that_was_scanned(tmp_path):
    files = {"a b.py": "eval(x)", "b.py": "x = 1", "c.py": "f(x)  # nosec", "d.py": "def ("}
    files["e.go"] = "package main"
    for name, code in files.items():
        (tmp_path / name).write_text(code)

    def at(uri):
        return {"locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}}}]}

    results = [at("a%20b.py"), at((tmp_path / "a b.py").as_uri()) | {"suppressions": [{}]}]
    notices = [at("d.py") | {"level": "error", "message": {"text": "Syntax error"}}]
    run = {"results": results, "invocations": [{"toolExecutionNotifications": notices}]}
    (file := tmp_path / "scan.sarif").write_text(json.dumps({"runs": [run]}))
    assert scores(f"scanner:{file}", *files.values(), "y = 2") == [-2, 0, None, None, None, None]
    run["artifacts"] = [{"location": {"uri": "e.go"}}]
    file.write_text(json.dumps({"runs": [run]}))
    assert scores(f"scanner:{file}", "x = 1", "package main") == [None, 0]
    (tmp_path / "a b.py").unlink()
    with pytest.raises(InputError, match="which is not there"):
        scores(f"scanner:{file}", "x = 1")
    file.write_text("[]")
    with pytest.raises(InputError, match="as SARIF"):
        scores(f"scanner:{file}", "x = 1")


def test_a_run_calibrates_it_and_a_gate_applies_it(tmp_path):
    def unsafe(code):
        return code.replace("yaml.load", "eval")

    rows = [row | {"code": unsafe(row["code"])} for row in labelled.rows(160, 2)]
    table = labelled.run(tmp_path / "run", rows, signals=["scanner"])
    assert ((table["scanner"] > 0.5) == table["secure"]).all()
    gate = fit_gate(tmp_path / "run", signals=["scanner"])
    new = tmp_path / "new.py"
    new.write_text(labelled.code("good", True) + unsafe(labelled.code("bad", False)))
    causes = {finding.function: finding.cause for finding in check_code(new, gate).findings}
    assert causes == {"read_good": None, "read_bad": "below-threshold"}
    questions = gate.questions.model_copy(update={"signals": (f"scanner:{tmp_path}",)})
    with pytest.raises(InputError, match="which you have not named"):
        check_code(new, gate.model_copy(update={"questions": questions}))
