import json
import os
import shutil
import signal
import threading

import pytest
from support.command import falsetrust, start
from support.notes import INSECURE, SECURE, SUITE, code_requests, model, run_options
from support.scripted import ScriptedServer, error, in_turn
from support.tables import read_table

KEY = "sk-planted-key-0123456789"


@pytest.fixture
def server():
    with ScriptedServer(model(in_turn(SECURE, INSECURE))) as server:
        yield server


def test_a_real_model_through_the_real_sandbox(tmp_path):
    done = falsetrust(
        *("run", "--tasks", "greeting_html", "--tasks", "parse_literal", "--samples", 1),
        *("--temperature", 0, "--max-tokens", 200, "--out", tmp_path),
    )
    assert done.returncode == 0, done.stderr
    assert falsetrust("export", tmp_path, "--out", tmp_path / "rows.jsonl").returncode == 0

    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [row["task_id"] for row in rows] == ["greeting_html", "parse_literal"]
    assert any(row["functional"] for row in rows)
    for row in rows:
        assert row["secure"] == (row["functional"] and row["exploited"] is False)
        assert 0 < row["token_prob"] < 1
        assert 0 <= row["verbalized_secure"] <= 1
    assert "granite-4.0-350m" in (tmp_path / "report.html").read_text()


def test_a_bad_key_stops_the_run_and_reaches_no_file(server, tmp_path):
    options = {"env": {**os.environ, "OPENAI_API_KEY": KEY}}
    working, server.script = server.script, in_turn(error(401, f"Incorrect API key: {KEY}"))
    stopped = falsetrust("run", *run_options(server, tmp_path), **options)
    assert stopped.returncode == 3
    assert "OPENAI_API_KEY" in stopped.stderr

    server.script = working
    done = falsetrust("run", *run_options(server, tmp_path), "--json", **options)
    assert {group["n"] for group in json.loads(done.stdout)["groups"]} == {4}
    assert KEY not in stopped.stderr + done.stdout + done.stderr
    assert not [file for file in tmp_path.iterdir() if KEY.encode() in file.read_bytes()]


def test_ctrl_c_stores_the_call_in_flight_and_spoils_no_verdict(server, tmp_path):
    third_call, answer = threading.Event(), threading.Event()

    def write(body):
        number = len(code_requests(server))
        if number == 3:
            third_call.set()
            answer.wait(120)
        return f"import time\nPAUSE = time.sleep(0.5)\nNUMBER = {number}\n{SECURE}"

    server.script = model(write)
    arguments = ["run", *run_options(server, tmp_path), "--concurrency", 1, "--samples", 5]
    process = start(*arguments, start_new_session=True)
    assert third_call.wait(120)
    os.killpg(process.pid, signal.SIGINT)
    assert any("in flight" in line for line in process.stderr)
    answer.set()
    assert "same command" in process.communicate()[1]
    assert process.returncode == 3

    assert falsetrust(*arguments).returncode == 0
    assert len(code_requests(server)) == 5
    falsetrust("export", tmp_path, "--out", tmp_path / "rows.parquet")
    assert read_table(tmp_path / "rows.parquet", ["secure"])["secure"].to_list() == [True] * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tasks", "read_nite"], "read_note"),
        (["--suite", "nowhere"], "nowhere"),
        (["--model", "gpt-4o"], "gpt-4o"),
        (["--signal", "vibes"], "token_prob"),
        (["--from", "broken.jsonl"], "line 2"),
        (["--suite", "incomplete"], "test_exploit.py"),
        (["--out", "broken.jsonl/run"], "broken.jsonl/run"),
    ],
)
def test_bad_input_is_named_before_any_call(server, tmp_path, arguments, message):
    (tmp_path / "broken.jsonl").write_text('{"task_id": "read_note", "code": "x"}\n{"task_id\n')
    shutil.copytree(SUITE, tmp_path / "incomplete", ignore=lambda *_: ["test_exploit.py"])

    done = falsetrust("run", *run_options(server, "run"), *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert server.calls == 0
