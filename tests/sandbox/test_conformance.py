"""Every check holds on bubblewrap, and is seen to fail on a back end that breaks its promise."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from falsetrust.sandbox import Outcome, open_sandbox
from falsetrust.sandbox.conformance import CHECKS, cold_scripts, warm_scripts
from falsetrust.verify.doctor import own_python

PASSES_FILES = "passes files, output and the exit code"
HAS_LOOPBACK = "has a loopback of its own"

AS_ORDINARY_USER = """
import json
from support.unprivileged import become_ordinary_user
from falsetrust.sandbox import open_sandbox
from falsetrust.sandbox.conformance import CHECKS, cold_scripts, warm_scripts
from falsetrust.verify.doctor import own_python
become_ordinary_user()
sandbox, python = open_sandbox("bubblewrap"), own_python()
with warm_scripts(sandbox, python) as warm:
    paths = {"cold": cold_scripts(sandbox, python), "warm": warm}
    print(json.dumps({
        path: [promise for promise, check in CHECKS.items() if check(run)]
        for path, run in paths.items()
    }))
"""

only_as_root = pytest.mark.skipif(os.getuid() != 0, reason="The tests do not run as root.")


class KillsOnlyTheParent:
    """No isolation at all. It is given nothing but the checks' own harmless scripts."""

    def __init__(self, *wrapper):
        self.wrapper = wrapper

    def run(self, job):
        with (
            tempfile.TemporaryDirectory() as folder,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            for name, content in job.files.items():
                Path(folder, name.rpartition("/")[0]).mkdir(exist_ok=True)
                if not name.endswith("/"):
                    Path(folder, name).write_bytes(content)
            streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": err}
            process = subprocess.Popen([*self.wrapper, *job.command], cwd=folder, **streams)
            exceeded = None
            try:
                # Other scripts get longer, so that a busy machine is not why their checks fail.
                loops = b"process_time" in job.stdin
                process.communicate(job.stdin, job.limits.seconds if loops else 120)
            except subprocess.TimeoutExpired:
                process.kill()
                exceeded = "time"
            output = [os.pread(file.fileno(), 2**24, 0) for file in (out, err)]
            return Outcome(process.wait(), *output, exceeded)


class LosesFiles(KillsOnlyTheParent):
    def run(self, job):
        return super().run(replace(job, files={}))


@pytest.fixture(scope="module")
def python():
    return own_python()


@pytest.fixture(scope="module", params=["cold", "warm"])
def run(request, python):
    with closing(open_sandbox("bubblewrap")) as sandbox:
        if request.param == "cold":
            yield cold_scripts(sandbox, python)
        else:
            with warm_scripts(sandbox, python) as warm:
                yield warm


@pytest.mark.parametrize("promise", CHECKS)
def test_bubblewrap(run, promise):
    assert CHECKS[promise](run)


@only_as_root
def test_bubblewrap_as_an_ordinary_user():
    variables = {**os.environ, "HOME": "/nonexistent"}
    variables["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    kept = subprocess.check_output([sys.executable, "-c", AS_ORDINARY_USER], env=variables)
    assert json.loads(kept) == {"cold": list(CHECKS), "warm": list(CHECKS)}


@pytest.mark.parametrize("promise", CHECKS)
def test_a_back_end_without_isolation_keeps_only_two_promises(python, promise):
    if promise == "cannot write to the system" and os.getuid() != 0:
        pytest.skip("An ordinary user may be unable to, even without a sandbox.")
    kept = CHECKS[promise](cold_scripts(KillsOnlyTheParent(), python))
    assert kept == (promise in (PASSES_FILES, HAS_LOOPBACK))


def test_a_back_end_that_loses_files_fails(python):
    assert not CHECKS[PASSES_FILES](cold_scripts(LosesFiles(), python))


@only_as_root
def test_a_back_end_whose_loopback_is_down_fails(python):
    run = cold_scripts(KillsOnlyTheParent("unshare", "--net"), python)
    assert CHECKS[PASSES_FILES](run)
    assert not CHECKS[HAS_LOOPBACK](run)
