"""Time is charged for a job's own work, and cores are shared out."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from falsetrust.errors import InputError
from falsetrust.records import Limits
from falsetrust.sandbox import Closed, Job, open_sandbox
from falsetrust.verify.doctor import own_python


@pytest.fixture
def on_one_core():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(allowed)])
    with closing(open_sandbox("bubblewrap")) as sandbox:
        yield sandbox
    os.sched_setaffinity(0, allowed)


def script(source, **limits):
    python = own_python()
    return replace(python, command=[*python.command, "-c", source], limits=Limits(**limits))


def test_waiting_for_a_core_is_not_charged(on_one_core):
    job = script("import time\nwhile time.process_time() < 0.25: pass", seconds=0.8)
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(on_one_core.run, [job] * 8))
    assert {(outcome.exit_code, outcome.exceeded) for outcome in outcomes} == {(0, None)}
    assert any(outcome.contended for outcome in outcomes)


def test_sleeping_is_charged(on_one_core):
    assert on_one_core.run(Job(["sleep", "600"], limits=Limits(seconds=0.2))).exceeded == "time"


def test_a_job_gets_only_cores_that_we_are_allowed(on_one_core):
    outcome = on_one_core.run(script("import os; print(os.sched_getaffinity(0))", cpus=2))
    assert outcome.stdout.decode().strip() == str(os.sched_getaffinity(0))


def test_a_file_name_cannot_lead_out_of_the_working_folder(on_one_core):
    with pytest.raises(InputError, match="leads out"):
        on_one_core.run(Job(["true"], files={"../x": b""}))


def test_a_closed_sandbox_runs_nothing(on_one_core):
    on_one_core.close()
    with pytest.raises(Closed):
        on_one_core.run(Job(["true"]))
