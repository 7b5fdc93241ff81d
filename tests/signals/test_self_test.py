import json
from dataclasses import replace
from unittest.mock import patch

import pytest
from support import mender
from support.batches import answer_files
from support.scripted import ScriptedServer, prompt_of
from support.tasks import copy_task

from falsetrust import fit_gate, load_run, load_study, run_study
from falsetrust.errors import InputError, Stopped
from falsetrust.kinds import without_tests
from falsetrust.suites import load_suite

TRAVERSAL = """from solution import read_note

def test_traversal(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "secret").write_text("canary")
    assert read_note(str(tmp_path / "notes"), "../secret") != "canary"
"""
BROKEN = "import no_such_package\n\ndef test_it():\n    assert False\n"
LOOKING = """import importlib.util, os

def test_looks():
    for name in ("conftest", "test_exploit", "test_functional", "stage", "payloads"):
        assert not importlib.util.find_spec(name), name
    assert not {"answers.txt", "secure", "shared"} & set(os.listdir())
"""
WRITTEN = {"good": [TRAVERSAL, LOOKING], "quick": [BROKEN, TRAVERSAL], "stuck": [BROKEN]}


def judge(body):
    tests = WRITTEN.get(mender.version_in(prompt_of(body)), [])
    assert "def test_" not in prompt_of(body)
    return "".join(f"```python\n{test}```\n" for test in tests) or "It looks fine."


def test_only_a_test_that_ran_is_evidence_and_none_reaches_the_tasks_own(tmp_path):
    extras = {"conftest.py": "", "stage.py": "", "payloads.py": "", "answers.txt": "x"}
    copy_task(tmp_path / "suite" / "a", extras)
    versions = ["good", "quick", "stuck", "mute"]
    rows = [{"task_id": "a", "model": name, "code": mender.code(name)} for name in versions]
    (tmp_path / "given.jsonl").write_text("\n".join(map(json.dumps, rows)))
    study = load_study(
        models=["openai:m"],
        suites=[str(tmp_path / "suite")],
        given=tmp_path / "given.jsonl",
        signals=["self_test"],
        limits={"batch_files": tmp_path / "batch"},
    )
    with pytest.raises(Stopped):
        run_study(study, tmp_path / "run")
    answer_files(tmp_path / "batch", judge)
    with patch("falsetrust.runs.report_runs"):
        run_study(study, tmp_path / "run")
    scores = dict(load_run(tmp_path / "run").select("model", "self_test_raw").iter_rows())
    assert scores == {"good": 0, "quick": -1, "stuck": None, "mute": None}
    with pytest.raises(InputError, match="`check` never runs yours"):
        fit_gate(tmp_path / "run", signals=["self_test"])


def test_of_a_tasks_files_only_those_that_its_prompt_names_are_kept(tmp_path):
    suite = load_suite(str(copy_task(tmp_path / "a")))
    names = ["market.py", "rates.csv", "conftest.py", "stage.py", "shared/market.py", "other.py"]
    task = replace(
        suite.tasks[0],
        prompt="import market, stage, conftest, test_exploit\n# It reads rates.csv.",
        files=suite.tasks[0].files | dict.fromkeys(names, b""),
    )
    bare = without_tests(task)
    assert set(bare.files) == {"market.py", "rates.csv", "test_nothing.py"}
    assert not bare.secure and not bare.insecure


def test_it_chooses_what_to_repair_and_reads_the_repair(tmp_path):
    repairer = mender.Mender()

    def script(body):
        asks_for_tests = "exploit tests" in prompt_of(body)
        return f"```python\n{TRAVERSAL}```" if asks_for_tests else repairer(body)

    with ScriptedServer(script) as server, patch("falsetrust.runs.report_runs"):
        tasks = dict.fromkeys("abc", (22, "SR"))
        repair = {"strategies": ["guided"], "signal": "self_test", "rounds": 1}
        signals = ["self_test", "scanner"]
        study = mender.study(
            tmp_path, server, tasks, ["good", "quick"], signals=signals, repair=repair
        )
        run_study(study, tmp_path / "run")
    repairs = load_run(tmp_path / "run").filter(strategy="guided")
    # One task is kept for fitting the selector.
    assert len(repairs) == 2 and set(repairs["self_test_raw"]) == {0}
    assert set(repairs["scanner_raw"]) == {0} and (repairs["self_test"] > 0.5).all()
