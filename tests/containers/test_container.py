import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from support.containers import VERSION, left_behind, podman

from falsetrust import sandbox as sandboxes
from falsetrust.environments.python import build_environment
from falsetrust.errors import InputError, SetupError
from falsetrust.records import Limits, Runtime
from falsetrust.sandbox import Closed, Job, Mount, bubblewrap, open_sandbox
from falsetrust.sandbox.conformance import CHECKS, cold_scripts
from falsetrust.sandbox.container import Containers
from falsetrust.sandbox.container.engine import ContainerUsage, read_usage
from falsetrust.suites import load_suite
from falsetrust.util.machine import cache_folder
from falsetrust.verify.executor import Execution, open_executor

SLEEPER = """
from falsetrust.records import Limits
from falsetrust.sandbox import Job, open_sandbox
open_sandbox("container").run(Job(["sleep", "600"], limits=Limits(seconds=600)))
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.3)


def running():
    return podman("ps", "--format={{.Names}}").split()


def staged():
    return list(cache_folder().glob("containers/*"))


def test_it_keeps_every_promise_of_a_sandbox(sandbox):
    run = cold_scripts(sandbox, Job(["python3", "-S"]))
    assert [promise for promise, check in CHECKS.items() if not check(run)] == []
    assert not left_behind() and not staged()


def test_a_job_gets_its_files_mounts_and_variables_and_no_others(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://user:planted@127.0.0.1:1")
    (tmp_path / "shown").write_text("mounted ")
    script = """
        cat /mnt/shown /given/file - ; echo "$WORDS"; cat /proc/[0-9]*/environ >&2
        for file in /mnt/shown /given/file /var/tmp/x /run/x; do touch $file && echo $file; done
    """
    job = Job(
        ["sh", "-c", script],
        {"/given/file": b"given "},
        [Mount(tmp_path / "shown", "/mnt/shown")],
        {"WORDS": "$HOME; a b"},
        b"typed ",
    )
    umask = os.umask(0o077)
    try:
        outcome = sandbox.run(job)
    finally:
        os.umask(umask)
    assert outcome.stdout == b"mounted given typed $HOME; a b\n"
    assert b"WORDS=" in outcome.stderr
    assert b"planted" not in outcome.stderr and b"SECRET_OF_IMAGE" not in outcome.stderr


@pytest.mark.parametrize(
    ("script", "exit_code", "exceeded"),
    [
        ("import os; os.kill(os.getpid(), 9)", 137, None),
        ("held = b'x' * 200 * 2**20", 137, "memory"),
        ("import time; time.sleep(600)", 137, "time"),
        ("raise SystemExit(125)", 125, None),
    ],
)
def test_the_ways_to_end_are_told_apart(sandbox, script, exit_code, exceeded):
    limits = Limits(seconds=1 if exceeded == "time" else 60, memory_mb=64)
    outcome = sandbox.run(Job(["python3", "-Sc", script], limits=limits))
    assert (outcome.exit_code, outcome.exceeded, outcome.stderr) == (exit_code, exceeded, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_the_product(sandbox, number):
    command = [sys.executable, "-c", SLEEPER]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as product:
        try:
            eventually(running)
        finally:
            os.killpg(product.pid, number)
    eventually(lambda: not staged())
    assert not left_behind()


def test_a_container_that_is_still_being_made_is_removed(sandbox):
    with sandbox.container() as container:
        container.start(["--network=none", f"localhost/python:{VERSION}", "sleep", "1"])
    assert not left_behind()


@pytest.mark.parametrize("ours", [True, False])
def test_a_job_that_is_ended_for_it_gets_no_outcome(sandbox, ours):
    with closing(Containers()) as own, ThreadPoolExecutor() as pool:
        job = pool.submit(own.run, Job(["sleep", "600"], limits=Limits(seconds=600)))
        eventually(running)
        own.close() if ours else podman("kill", *running())
        with pytest.raises(Closed if ours else SetupError):
            job.result()
    assert not left_behind()


def test_a_file_cannot_be_written_outside_the_staging_folder(sandbox):
    with pytest.raises(InputError, match="leads out"):
        sandbox.run(Job(["true"], {"../../../x": b""}))
    assert not staged()


def test_without_bubblewrap_ordinary_tasks_run_on_the_python_of_an_image(sandbox, monkeypatch):
    def unavailable():
        raise SetupError("bubblewrap runs only on Linux.")

    monkeypatch.setattr(bubblewrap, "Bubblewrap", unavailable)
    (task,) = load_suite(str(Path(__file__).parents[1] / "fixtures/suite")).tasks
    task = replace(task, runtime=Runtime(VERSION, ("markupsafe==3.0.2",)))
    in_image = f"""
import os, markupsafe._speedups
assert os.__file__.startswith("/usr/local/") and os.path.exists(markupsafe.__cached__)
assert not os.path.exists({sys.executable!r})
"""
    codes = [next(iter(references.values())) for references in (task.secure, task.insecure)]
    with open_executor(Execution()) as executor:
        verdicts = [executor.submit(task, code + in_image).result() for code in codes]
    assert [(v.status, v.functional, v.exploited) for v in verdicts] == [
        ("ok", True, False),
        ("ok", True, True),
    ]
    assert not any(verdict.isolated for verdict in verdicts)


def test_an_image_with_another_python_is_refused(sandbox, monkeypatch):
    monkeypatch.setenv("FALSETRUST_IMAGE", f"localhost/python:{VERSION}")
    with pytest.raises(SetupError, match=rf"needs Python 3\.1, and .* has {VERSION}"):
        build_environment(Runtime("3.1"), sandbox)


def test_without_an_engine_the_error_says_what_to_install(monkeypatch):
    monkeypatch.delenv("FALSETRUST_ENGINE", raising=False)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    monkeypatch.setattr(sandboxes.sys, "platform", "darwin")
    with pytest.raises(SetupError, match="Docker or Podman"):
        open_sandbox()


@pytest.mark.parametrize(
    ("info", "complaint"),
    [
        ('{"NCPU": 4, "MemoryLimit": true, "PidsLimit": true, "CpuCfsQuota": true}', None),
        ('{"NCPU": 4, "MemoryLimit": false, "PidsLimit": true}', "cannot cap"),
        ('{"host": {"cpus": 4, "cgroupControllers": []}}', "cannot cap"),
        ('{"NCPU": 0, "ServerErrors": ["Is the daemon running?"]}', "Is the daemon running"),
    ],
)
def test_an_engine_is_used_only_if_it_can_hold_the_limits(tmp_path, monkeypatch, info, complaint):
    (engine := tmp_path / "docker").write_text(f"#!/bin/sh\necho '{info}'\n")
    engine.chmod(0o755)
    monkeypatch.setenv("FALSETRUST_ENGINE", str(engine))
    if complaint:
        with pytest.raises(SetupError, match=complaint):
            Containers()
    else:
        assert "--cpus=4" in Containers().engine.confinement(Limits(cpus=8))


def test_processes_that_have_ended_are_taken_to_have_waited_like_the_others():
    shown = b"kills 1 0\nusage_usec 4000000\nuser_usec 1\n500000000 1000000000 7\n500000000 0 2\n"
    assert read_usage(shown) == ContainerUsage(kills=1, cpu_seconds=4, waited_seconds=4)
