"""What a dry run and a finished run leave undone, and that nothing else changes for it."""

import json
import shutil

import pytest
from rich.console import Console
from support.notes import INSECURE, SECURE, SUITE, model, study
from support.scripted import ScriptedServer, in_turn

from falsetrust import audit_suite, estimate_study, load_study, report_runs, run_study
from falsetrust.kinds.verifier import Verifier
from falsetrust.report import terminal_parts
from falsetrust.store import RunWriter


@pytest.fixture
def server():
    with ScriptedServer(model(in_turn(SECURE, INSECURE, SECURE))) as server:
        yield server


def shown(report):
    console = Console(width=100)
    with console.capture() as captured:
        console.print(*terminal_parts(report.sections))
    return captured.get(), json.dumps(report.as_json())


def test_a_first_dry_run_builds_nothing_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))
    estimate = estimate_study(load_study("quick", models=["openai:gpt-5.4-mini"]), tmp_path / "run")
    tasks = sum(len(suite.tasks) for suite in estimate.plan.suites)
    assert estimate.samples == 2 * tasks and estimate.total().cost > 0
    assert f"audits nothing. The run will first audit {tasks} tasks" in caplog.text
    assert not list(tmp_path.iterdir())


def test_a_dry_run_leaves_out_what_an_earlier_audit_found_unsound(server, tmp_path):
    suite = shutil.copytree(SUITE, tmp_path / "suite")
    blind = shutil.copytree(suite / "read_note", suite / "blind")
    (blind / "test_exploit.py").write_text(f"def test_nothing():\n    assert {str(tmp_path)!r}\n")
    (blind / "secure/own.py").write_text(f"{SECURE}# {server.url}\n")
    asked = study(server, suites=[str(suite)])
    assert estimate_study(asked, tmp_path / "run").samples == 6
    audit_suite(str(suite))
    assert estimate_study(asked, tmp_path / "run").samples == 3


def test_a_finished_run_starts_no_sandbox_and_keeps_a_current_page(server, tmp_path, monkeypatch):
    first, page = run_study(study(server), tmp_path), tmp_path / "report.html"
    written, prepared, prepare = page.stat().st_ino, [], Verifier.prepare
    monkeypatch.setattr(Verifier, "prepare", lambda *given: prepared.append(1) or prepare(*given))
    again = run_study(study(server), tmp_path)
    assert not prepared and page.stat().st_ino == written
    assert shown(again) == shown(first) == shown(report_runs(tmp_path))

    whole = page.read_bytes()
    page.write_bytes(whole[:5000])
    run_study(study(server), tmp_path)
    assert page.read_bytes() == whole

    with RunWriter(tmp_path) as run, run.at_once():
        run.query("UPDATE verdicts SET exploited = 1")
    assert run_study(study(server), tmp_path).as_json()["counts"][0]["secure"]["value"] == 0

    assert run_study(study(server, samples=4), tmp_path).as_json()["counts"][0]["n"] == 4
    assert prepared
