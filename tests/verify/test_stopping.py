"""However the product is stopped, nothing goes on running and no sample takes the blame."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest
from support import notes
from support.command import start
from support.scripted import ScriptedServer
from support.trials import SAFE, await_marked, eventually, marked_child, task

from falsetrust.sandbox import Closed
from falsetrust.sandbox.conformance import marked_processes
from falsetrust.sandbox.watchdog import is_running, measure
from falsetrust.verify import interpreters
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
    monkeypatch.setattr(interpreters, "find_uv_bin", lambda: str(interrupted))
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
