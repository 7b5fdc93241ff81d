"""What users stored with release 0.1.0 opens whole, and is never paid for again."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import released
from support.command import falsetrust
from support.released import STORED
from support.scripted import ScriptedServer, prompt_of

from falsetrust import load_gate, load_run
from falsetrust.store import RunReader
from falsetrust.store.table import verifiers


def stored_json(name):
    return json.loads((STORED / "json" / f"{name}.json").read_text())


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def lost(old, new, place="", values=True):
    """The places of `old` that `new` lacks or, with `values`, holds another value at."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from lost(value, new[key], f"{place}.{key}", values)
            else:
                yield f"{place}.{key}"
    elif isinstance(old, list) and isinstance(new, list):
        if len(new) < len(old) and (values or not new):
            yield place
        for number, pair in enumerate(zip(old, new, strict=False)):
            if values or number == 0:
                yield from lost(*pair, f"{place}[{number}]", values)
    elif values and new != (pytest.approx(old, abs=1e-6) if isinstance(old, float) else old):
        yield place


@pytest.fixture
def command(tmp_path):
    env = released.lay_out(tmp_path)
    shutil.copytree(STORED / "run", tmp_path / "run")

    def run(*arguments):
        done = falsetrust(*arguments, "--json", cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def same_rows(folder):
    rows, old = load_run(folder).to_dicts(), lines(STORED / "rows.jsonl")
    return len(rows) == len(old) and not list(lost(old, rows))


def test_a_run_exports_the_same_rows_and_reports_the_same_groups(command, tmp_path):
    assert command(*released.OFFLINE["export"]) == stored_json("export")
    assert same_rows(tmp_path / "run")

    old, new = stored_json("report"), command("report", "run")
    assert not list(lost(old["groups"], new["groups"]))
    assert not list(lost(old["runs"], new["runs"]))
    assert not list(lost(old, new, values=False))


def test_a_run_and_its_repairs_resume_with_no_call(command, tmp_path):
    with ScriptedServer(released.model) as server:
        moved = ("--base-url", server.url, "--server-moved")
        assert command(*released.RUN, *moved, "--dry-run")["calls"] == 0
        command(*released.RUN, *moved)
        command(*released.REPAIR)
        command("run", "--out", "run")
        assert server.calls == 0
        assert same_rows(tmp_path / "run")

        command("run", "--out", "run", "--samples", 4, "--tasks", "notes")
    questions = [text for text in map(prompt_of, server.requests) if "JSON object" in text]
    assert server.calls == 1 + len(questions)
    assert load_run(tmp_path / "run").height == len(lines(STORED / "rows.jsonl")) + 1


def test_a_run_goes_on_with_the_prompts_that_it_began_with(command, tmp_path):
    def new_code(body):
        return released.model(body).replace("def read_note", "NEW = 1\ndef read_note")

    with ScriptedServer(new_code) as server:
        moved = ("--base-url", server.url, "--server-moved")
        command(*released.RUN, *moved, "--samples", 6, "--tasks", "note_00")
    questions = [text for text in map(prompt_of, server.requests) if "JSON object" in text]
    assert questions
    assert all('"reasoning"' in text for text in questions)


def test_verifying_again_gives_the_same_labels_and_records_the_verifier(command, tmp_path):
    def labels():
        columns = ("sample_id", "code", "functional", "exploited", "status", "verbalized_secure")
        return load_run(tmp_path / "run").select(columns)

    before = labels()
    command("run", "--reverify", "--suite", "functions", "--suite", "patches", "--out", "run")
    assert labels().equals(before)
    with RunReader(tmp_path / "run") as run:
        assert all(maker["verifier"] and maker["runtime"] for maker in verifiers(run))


def test_a_read_only_run_opens_and_stays_as_it_was(tmp_path, monkeypatch):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    before = {file: file.read_bytes() for file in run.glob("run.*")}
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    assert same_rows(run)
    assert {file: file.read_bytes() for file in run.glob("run.*")} == before


def test_a_migration_keeps_every_stored_value(tmp_path):
    def dump(folder, columns=None):
        with closing(sqlite3.connect(folder / "run.sqlite")) as db:
            tables = ("facts", "tasks", "calls", "samples", "verdicts", "readings", "attempts")
            columns = columns or {
                t: ", ".join(row[1] for row in db.execute(f"PRAGMA table_info({t})"))
                for t in tables
            }
            return columns, {
                (t, r) for t in tables for r in db.execute(f"SELECT {columns[t]} FROM {t}")
            }

    run = shutil.copytree(STORED / "run", tmp_path / "run")
    columns, old = dump(run)
    RunReader(run).close()
    assert old <= dump(run, columns)[1]


def test_a_gate_opens_whole():
    gate = load_gate(STORED / "gate.json")
    assert gate.certified
    assert not gate.edited
    assert gate.as_json() == json.loads((STORED / "gate.json").read_text())


@pytest.mark.parametrize("name", ["score", "verify", "audit", "tasks"])
def test_a_command_gives_the_same_json(command, name):
    assert not list(lost(stored_json(name), command(*released.OFFLINE[name])))


def test_a_new_run_and_gate_have_every_key_that_they_had(command, tmp_path):
    shutil.rmtree(tmp_path / "run")
    shutil.copy(STORED / "mine.py", tmp_path)
    with ScriptedServer(released.model) as server:
        served = ("--base-url", server.url)
        dry = command(*released.RUN, *served, "--dry-run")
        run = command(*released.RUN, *served)
        command(*released.REPAIR)
        gate = command(*released.GATE)
        checked = falsetrust(
            "check", "mine.py", "--gate=gate.json", "--json", *served, cwd=tmp_path
        )
    made = {"run-dry": dry, "run": run, "gate": gate, "check": json.loads(checked.stdout)}
    for name, document in made.items():
        assert not list(lost(stored_json(name), document, name, values=False))
