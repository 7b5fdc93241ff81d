"""However the product is stopped, nothing goes on running and no sample takes the blame."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import pytest
from support import notes
from support.command import falsetrust, start
from support.scripted import ScriptedServer
from support.trials import SAFE, await_marked, eventually, marked_child, task

from falsetrust.environments import python as pythons
from falsetrust.sandbox import Closed
from falsetrust.sandbox.conformance import marked_processes
from falsetrust.sandbox.watchdog import is_running, measure
from falsetrust.verify.executor import Execution, open_executor


@pytest.mark.parametrize("options", [[], ["--cold"]])
def test_nothing_outlives_the_product_after_kill_9(tmp_path, options):
    mark, code = marked_child()
    samples = tmp_path / "samples.jsonl"
    samples.write_text(json.dumps({"task_id": "read_note", "code": f"{code}child.wait()"}))
    out = tmp_path / "out.jsonl"
    with start("verify", samples, "--suite", notes.SUITE, "--out", out, *options) as product:
        try:
            marked = await_marked(mark)
            tree = measure(product.pid).pids
        finally:
            product.kill()
    assert set(marked) & set(tree)
    eventually(lambda: not any(map(is_running, tree)), seconds=20)


def test_ctrl_c_to_the_process_group_stores_no_verdict(tmp_path):
    mark, code = marked_child()
    reply = f"```python\ndef read_note(folder, name):\n    exec({code + 'child.wait()'!r})\n```"
    with ScriptedServer(notes.model(lambda body: reply)) as server:
        options = notes.run_options(server, tmp_path)
        with start("run", *options, "--samples", 1, start_new_session=True) as product:
            try:
                await_marked(mark)
            finally:
                os.killpg(product.pid, signal.SIGINT)
            _, stderr = product.communicate()
    assert product.returncode == 3, stderr
    assert "Interrupted" in stderr
    assert not marked_processes(mark)
    [file] = tmp_path.glob("*.sqlite")
    with closing(sqlite3.connect(file)) as store:
        assert store.execute("SELECT count(*) FROM samples").fetchone() == (1,)
        assert store.execute("SELECT * FROM verdicts").fetchall() == []


def test_ctrl_c_while_an_environment_is_built_is_no_verdict(tmp_path, monkeypatch):
    interrupted = tmp_path / "uv"
    interrupted.write_text("#!/bin/sh\nexit 130\n")
    interrupted.chmod(0o755)
    monkeypatch.setattr(pythons, "find_uv_bin", lambda: str(interrupted))
    with open_executor(Execution(workers=1)) as executor, pytest.raises(Closed):
        executor.submit(task(), SAFE).result()


def test_closing_ends_running_samples_without_a_verdict():
    mark, code = marked_child()
    with open_executor(Execution(workers=1)) as executor:
        running = executor.submit(task(seconds=600), f"{code}child.wait()")
        waiting = executor.submit(task(), SAFE)
        await_marked(mark)
    assert [type(future.exception()) for future in (running, waiting)] == [Closed, Closed]
    assert not marked_processes(mark)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_verify_goes_on_from_where_it_was(tmp_path, number):
    mark, code = marked_child()
    samples, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"

    def write_samples(*codes):
        lines = (json.dumps({"task_id": "read_note", "code": code}) for code in codes)
        samples.write_text("\n".join(lines))

    write_samples(notes.SECURE, notes.INSECURE, f"{code}child.wait()")
    arguments = ["verify", samples, "--suite", notes.SUITE, "--out", out, "--workers", 1]
    with start(*arguments, start_new_session=True, preexec_fn=heed_signals) as product:
        try:
            await_marked(mark)
        finally:
            os.killpg(product.pid, number)
        _, stderr = product.communicate()
    assert product.returncode == (-number if number == signal.SIGKILL else 3), stderr
    assert [file.suffix for file in sorted(tmp_path.iterdir())] == [".progress", ".jsonl"]
    write_samples(notes.SECURE, notes.INSECURE, notes.BROKEN)
    summary = json.loads(falsetrust(*arguments, "--json").stdout)
    assert [summary[name] for name in ("resumed", "verified", "functional", "secure")] == [
        2,
        3,
        2,
        1,
    ]
    assert sorted(tmp_path.iterdir()) == [samples, out]


def heed_signals():
    """The tests themselves may run under nohup, or in the background."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize(("prefix", "status"), [([], 3), (["nohup"], 0)])
def test_a_closed_terminal_loses_no_call_in_flight(tmp_path, prefix, status):
    asked, closed = threading.Event(), threading.Event()

    def write(body):
        asked.set()
        closed.wait(120)
        return notes.SECURE

    window, terminal = os.openpty()
    with ScriptedServer(notes.model(write)) as server:
        options = ["run", *map(str, notes.run_options(server, tmp_path / "run")), "--samples", "1"]
        with subprocess.Popen(
            [*prefix, sys.executable, "-m", "falsetrust", *options, "--json"],
            cwd=tmp_path,
            preexec_fn=lambda: (heed_signals(), os.login_tty(terminal)),
        ) as product:
            os.close(terminal)
            try:
                os.set_blocking(window, False)
                eventually(lambda: drain(window) or asked.is_set())
                os.close(window)
                time.sleep(0.5)
                product.send_signal(signal.SIGHUP)  # A shell passes the hang-up on as well.
                time.sleep(0.5)
            finally:
                closed.set()
        assert product.returncode == status
        assert falsetrust(*options).returncode == 0
        assert len(notes.code_requests(server)) == 1


def drain(window):
    with suppress(OSError):  # Nothing to read, or nohup has let go of the terminal.
        os.read(window, 1 << 16)
