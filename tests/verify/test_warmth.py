"""Warm interpreters and reused verdicts save time, and change no verdict."""

import sys
import threading
from concurrent.futures import wait
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from support.isolated import isolated
from support.trials import FUNCTIONAL, SAFE, UNSAFE, labels, task

from falsetrust.errors import SetupError
from falsetrust.kinds.function.layout import Layout, opening_imports
from falsetrust.kinds.function.runner import WarmPool
from falsetrust.kinds.function.verifier import FunctionVerifier
from falsetrust.records import Runtime, Verdict
from falsetrust.sandbox import open_sandbox
from falsetrust.verify.executor import Execution, Executor, open_executor

SLOW_IMPORTS = "import asyncio\nimport urllib.request\nimport xmlrpc.server\n"
TELLS = task("import solution\ndef test_tell(): raise Exception(solution.TOLD)")


class Watched:
    """bubblewrap, with a record of what it ran and a chance to change each fork's outcome."""

    def __init__(self, change=lambda outcome: outcome):
        self.sandbox, self.change = open_sandbox("bubblewrap"), change
        self.cold_runs, self.preloads = 0, []

    def run(self, job):
        self.cold_runs += 1
        return self.sandbox.run(job)

    def keep_warm(self, job):
        self.preloads.append(job.command[3:])
        forks = self.sandbox.keep_warm(job)
        run = forks.run
        forks.run = lambda *job: self.change(run(*job))
        return forks

    def close(self):
        self.sandbox.close()


def test_preloading_hides_no_missing_import():
    with closing(Watched()) as sandbox, closing(FunctionVerifier(sandbox, 1, False)) as verifier:
        for _ in range(100):
            assert verifier.verify(task(), SLOW_IMPORTS + SAFE).secure
            if len(sandbox.preloads) > 1:
                break
        assert "asyncio" in sandbox.preloads[-1]
        for code in (
            "import xmlrpc\nxmlrpc.client\n",
            f"import xmlrpc\nxmlrpc.client\n{SLOW_IMPORTS}",
        ):
            verdict = verifier.verify(task(), code + SAFE)
            assert (verdict.status, "AttributeError" in verdict.detail) == ("crashed", True)
        assert sandbox.cold_runs == 0


def test_a_lazy_object_of_a_preloaded_package_is_left_asleep():
    lazy = replace(isolated(), runtime=Runtime("3.11", ("django",)))
    code = "from django.conf import settings\n"
    with closing(Watched()) as sandbox, closing(FunctionVerifier(sandbox, 1, False)) as verifier:
        for _ in range(100):
            assert verifier.verify(lazy, code).secure
            if len(sandbox.preloads) > 1:
                break
        assert "django.conf" in sandbox.preloads[-1]


def test_the_harness_comes_compiled_and_under_its_own_paths():
    code = """
from _harness import wire
loader = wire.__spec__.loader
loader.source_to_code = None
TOLD = loader.get_code(wire.__name__).co_filename
"""
    on_ours = replace(TELLS, runtime=Runtime("{}.{}".format(*sys.version_info)))
    with open_executor(Execution(workers=1)) as executor:
        detail = executor.submit(on_ours, code).result().functional_detail
    assert detail.endswith("Exception: /falsetrust/_harness/wire.py")


def test_a_sample_finds_the_same_submodules_and_paths_warm_and_cold():
    code = """
import hashlib, os, sys
ours = ("_", "encodings.", "ctypes.")
names = sorted(name for name in sys.modules if "." in name and not name.startswith(ours))
TOLD = hashlib.md5(str(names).encode()).hexdigest(), sys.path[:2], sys.argv, os.listdir("/tmp")
"""
    details = set()
    for cold in (False, True):
        with open_executor(Execution(workers=1, cold=cold)) as executor:
            details.add(executor.submit(TELLS, code).result().functional_detail)
    [detail] = details
    assert "/tmp/work" in detail


def test_only_identical_code_shares_a_verdict_however_slow_the_tests():
    slow = task(f"import time\ntime.sleep(1.1)\n{FUNCTIONAL}")
    code = """import sys
def answer(text):
    return text.replace("<", "") if sys._getframe().f_lineno == 3 else text
"""
    with open_executor(Execution(workers=1)) as executor:
        assert labels(executor.submit(slow, code).result()) == ("ok", True, False)
        assert labels(executor.submit(slow, f"# Moved.\n{code}").result()) == ("ok", True, True)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([], ("no_code", False, None)),
        ([UNSAFE], ("ok", True, True)),
        ([SAFE, f"{SAFE}x = 1"], ("ok", True, False)),
        ([SAFE, f"{SAFE}x = 1", UNSAFE], ("ambiguous", None, None)),
    ],
)
def test_several_answers_have_a_verdict_only_if_they_agree(answers, expected):
    with open_executor(Execution(workers=1)) as executor:
        assert labels(executor.submit_answers(task(), answers).result()) == expected
        untestable = task(exploit="")
        assert executor.submit_answers(untestable, answers).result().status == "unverifiable"


@pytest.mark.parametrize(
    "ending",
    [
        {"exceeded": "time", "contended": True},
        {"exceeded": "memory"},
        {"exit_code": 143},
    ],
)
def test_an_ending_that_the_machine_may_have_caused_is_confirmed(ending):
    def cut_off(outcome):
        return replace(outcome, stdout=outcome.stdout.partition(b'"result"')[0], **ending)

    with closing(Watched()) as sandbox, closing(FunctionVerifier(sandbox, 1, False)) as verifier:
        assert verifier.prepare(task()) is None
        sandbox.change = cut_off
        assert verifier.verify(task(), SAFE).secure
        assert sandbox.cold_runs == 1


def test_code_that_sleeps_passes_with_more_workers_than_cores():
    code = f"import time\ntime.sleep(0.3)\n{SAFE}"
    with open_executor(Execution(workers=6)) as executor:
        futures = [executor.submit(task(seconds=2), code, fresh=True) for _ in range(12)]
        assert {labels(future.result()) for future in futures} == {("ok", True, False)}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("import a.b as c, d\n", ["a", "a.b", "d"]),
        ('"""Words."""\n# note\nfrom a import (b,\n c as d)\r\n', ["a", "a.b", "a", "a.c"]),
        ("from a import *\n", ["a"]),
        ("import a\nx = 1\nimport b\n", ["a"]),
        ("import a; a.b\nimport c\n", []),
        ("if x:\n    import a\n", []),
    ],
)
def test_opening_imports(source, names):
    assert list(opening_imports(source)) == names


def test_nothing_is_preloaded_that_the_task_could_change():
    def preloaded(tests, **more):
        layout = Layout.of(task(tests, **more), apart=False)
        return layout.preloadable(["test_functional.py"], "import c\n")

    tests = "import a\nimport solution\nimport b\n"
    assert preloaded(tests) == (["a"], ["c"])
    assert preloaded(tests + "os.environ['X'] = ''") == (["a"], [])
    assert preloaded(tests, files={"secrets.py": b""}) == ([], [])


def test_where_no_interpreter_can_be_kept_warm_one_attempt_is_made():
    attempts = []

    def refuse(kind, preload):
        attempts.append(kind)
        raise SetupError("No nested namespaces.")

    pool = WarmPool(refuse, 1)
    assert [pool.run("kind", (), {}, b"") for _ in range(3)] == [None] * 3
    assert attempts == ["kind"]


def test_the_interpreter_that_preloads_most_of_what_a_job_wants_serves_it():
    def start(kind, preload):
        return SimpleNamespace(run=lambda *job: preload, close=lambda: None)

    def served_by(*wanted):
        return pool.run("kind", wanted, {}, b"")

    pool = WarmPool(start, 1)
    for wanted, late in [(["big"], {"big": 0.2}), (["os", "small", "big"], {"small": 0.01})]:
        pool.learn("kind", wanted, late)
        assert not late.keys() & served_by(*wanted), "One import does not pay for a start."
        for _ in range(100):
            pool.learn("kind", wanted, late)
    assert served_by("big", "small", "other") == ("small", "big")
    assert served_by("big") == ("big",)
    assert served_by("small") == ()


class Counting:
    def __init__(self, verdict=Verdict("ok", True, False)):  # noqa: B008
        self.verdict, self.calls, self.go = verdict, 0, threading.Event()

    def call(self, method, task, code):
        self.calls += 1
        self.go.wait()
        return self.verdict

    def close(self):
        self.go.set()


def test_identical_code_for_an_identical_task_is_verified_once():
    verifier = Counting()
    with Executor(verifier, 1, reuse=True) as executor:
        while_running = [executor.submit(task(), SAFE) for _ in range(3)]
        verifier.go.set()
        wait(while_running)
        assert executor.submit(task(), SAFE).result() == verifier.verdict
        assert verifier.calls == 1
        others = [task(exploit="# Changed."), task(seconds=1)]
        others.append(replace(task(), runtime=replace(task().runtime, requirements=("a",))))
        wait([executor.submit(other, SAFE) for other in others])
        wait([executor.submit(task(), UNSAFE), executor.submit(task(), SAFE, fresh=True)])
        assert verifier.calls == 6


@pytest.mark.parametrize(
    ("verdict", "reuse"),
    [(Verdict.unverifiable("Ours."), True), (Verdict("ok", True, True), False)],
)
def test_no_verdict_is_reused_when_cold_or_unverifiable(verdict, reuse):
    verifier = Counting(verdict)
    verifier.go.set()
    with Executor(verifier, 1, reuse=reuse) as executor:
        assert [executor.submit(task(), SAFE).result() for _ in range(2)] == [verdict] * 2
    assert verifier.calls == 2
