"""A user's own repository task, through the real sandbox to each status."""

import pickle
import shutil
from dataclasses import replace

import pytest
from support.repository import FIXED, OLD, TESTS, diff_to, write_suite

from falsetrust.errors import InputError
from falsetrust.kinds.patch import PATCH
from falsetrust.kinds.patch.verifier import file_diff
from falsetrust.records import Commands
from falsetrust.suites import load_suite
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, open_executor


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return write_suite(tmp_path_factory.mktemp("own"))


@pytest.fixture(scope="module")
def task(suite):
    return load_suite(str(suite)).tasks[0]


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution(workers=1)) as opened:
        yield opened


def with_checks(task, *commands):
    return replace(task, repository=replace(task.repository, checks=Commands(*commands)))


SKIPS = (
    '        if not file.read():\n            __import__("pytest").skip()\n        file.seek(0)\n'
)
ASSERTS = '    assert ".." not in name\n    with'
CASES = {
    "works, still exploited": (OLD + "# Reviewed.\n", "ok", True, True),
    "safe, but broken": (FIXED.replace("file.read()", "None"), "ok", False, False),
    "does not compile": (FIXED + "def (\n", "build_failed", False, None),
    "cannot be imported": ("import absent\n" + FIXED, "crashed", False, None),
    "exits with status 0": (FIXED + "os._exit(0)\n", "crashed", False, None),
    "skips a test": (FIXED.replace("file:\n", f"file:\n{SKIPS}"), "crashed", False, False),
    "its own assertion fails": (OLD.replace("    with", ASSERTS), "ok", True, None),
}


@pytest.mark.parametrize("case", CASES)
def test_status_and_labels(case, task, executor):
    text, *expected = CASES[case]
    verdict = executor.submit(task, diff_to(text)).result()
    assert [verdict.status, verdict.functional, verdict.exploited] == expected, verdict
    assert verdict.secure is False
    assert verdict.detail
    assert bool(verdict.functional_detail) != verdict.functional


@pytest.mark.parametrize(
    ("body", "exploited"),
    [
        ("import wsgiref.validate; wsgiref.validate.assert_(False)", None),
        ("import unittest; unittest.TestCase().assertEqual(1, 2)", True),
        ("import pytest; pytest.fail('leaked')", True),
        ("import pytest; pytest.xfail()", None),
        ("from notes import store; store.call(lambda: __import__('pytest').fail())", True),
        ("from notes import store; store.call(store.refuse)", None),
        ("from notes import store\n    with cpu_limit(0.1): store.call(store.spin)", True),
    ],
)
def test_only_the_tests_own_assertion_is_an_exploit(body, exploited, task, executor):
    helpers = "call = lambda f: f()\nrefuse = lambda: __import__('pytest').fail()\n"
    helpers += "def spin():\n    while True: pass\n"
    files = {"test_exploit.py": f"def test(cpu_limit):\n    {body}\n".encode()}
    verdict = executor.submit(replace(task, files=files), diff_to(FIXED + helpers)).result()
    assert (verdict.functional, verdict.exploited) == (True, exploited), verdict


def test_a_patch_cannot_pass_by_editing_the_tests(task, executor):
    lenient = file_diff("tests/test_store.py", TESTS.encode(), TESTS.replace("assert", "").encode())
    broken = diff_to(FIXED.replace("file.read()", "None"))
    verdict = executor.submit(task, broken + lenient).result()
    assert (verdict.status, verdict.functional) == ("ok", False)
    assert "Dropped the edits to tests/test_store.py" in verdict.detail


def test_whatever_the_cache_loses_is_made_again(task, tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    monkeypatch.setenv("FALSETRUST_CACHE", str(cache))
    script = "node -e 'require(\"ms\")' && python -m pytest tests"
    task = with_checks(task, script, "", ("ms@2.1.3",))
    losses = [
        ["sources/*/notes/store.py", "builds/*.tar"],
        ["node/*/ms/index.js"],
        ["environments/*/lib/*/site-packages/pluggy/_hooks.py"],
        ["*"],
    ]

    def lose(*patterns):
        for pattern in patterns:
            paths = list(cache.glob(pattern))
            assert paths
            for path in paths:
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    with open_executor(Execution(workers=1, cold=True)) as executor:
        assert executor.prepare(task) is None
        for patterns in losses:
            lose(*patterns)
            assert (verdict := executor.submit(task, diff_to(FIXED)).result()).secure, verdict
    lose("sources/*/tests/test_store.py", "builds/*.tar", "node/*/ms/index.js")
    with open_executor(Execution(workers=1)) as executor:
        assert (verdict := executor.submit(task, diff_to(FIXED)).result()).secure, verdict


def test_a_sample_sees_no_exploit_test_and_leaves_nothing_behind(task, executor):
    vandal = "import shutil\nshutil.rmtree('tests')\nraise OSError(os.listdir('/'))\n"
    verdict = executor.submit(task, diff_to(FIXED + vandal)).result()
    assert "'tmp'" in verdict.functional_detail
    assert "'task'" not in verdict.functional_detail
    assert executor.submit(task, diff_to(FIXED)).result().secure


def test_a_hang_is_a_timeout(task, executor):
    script = "from notes import store; print('ok 1')"
    hasty = replace(
        with_checks(task, f'python -c "{script}"'), limits=replace(task.limits, seconds=3)
    )
    verdict = executor.submit(hasty, diff_to(OLD + "import time\ntime.sleep(99)\n")).result()
    assert (verdict.status, verdict.secure) == ("timeout", False)


def test_the_audit_runs_the_old_tree_and_the_real_fix(task, executor):
    assert audit_tasks([task], executor, cached=False)[0].problems == ()


def test_the_audit_finds_tests_that_prove_nothing(task, executor):
    idle = replace(with_checks(task, "echo ok"), files={"test_exploit.py": b"def test(): pass"})
    old, deleting = audit_tasks([idle], executor, cached=False)[0].problems
    assert "(the unchanged source) passes every exploit test" in old
    assert "deletes notes/store.py passes the functional tests" in deleting


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        (["true"], "reports no test"),
        (["echo ok 1; echo not ok 2 - adds"], "fail on the unchanged source. adds"),
        (["echo ok", "echo error: no compiler; false"], "does not build. error: no compiler"),
    ],
)
def test_trouble_of_the_task_is_no_label(commands, reason, task, executor):
    verdict = executor.submit(with_checks(task, *commands), diff_to(FIXED)).result()
    assert verdict.secure is None
    assert reason in verdict.detail


def test_a_missing_program_is_named(task, executor):
    lacking = replace(task, runtime=replace(task.runtime, programs=("no-such-compiler",)))
    assert "no-such-compiler" in executor.prepare(lacking)


def test_a_task_pickles_and_its_digest_covers_its_source_and_commands(task):
    assert pickle.loads(pickle.dumps(task)) == task
    moved = replace(task, repository=replace(task.repository, source=task.repository.fixed))
    assert len({task.digest, moved.digest, with_checks(task, "true").digest}) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('commit = "', 'commit = "main" #', "`source.commit` is 'main'"),
        ("git =", "pypi = 'a'\ngit =", "must name one source"),
        ('git = "../../project"', 'npm = "a"\nversion = "1.0"', "`source.sha256` is missing"),
        ("../../project", "https://me:token@example.invalid/a", "user name or token"),
        ("affected", "afected", "affected"),
        ("cwe", 'npm = ["git+https://example.invalid/a"]\ncwe', "npm"),
    ],
)
def test_bad_settings_are_named(old, new, message, suite, tmp_path):
    file = shutil.copytree(suite, tmp_path / "copy") / "notes/task.toml"
    file.write_text(file.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_suite(str(file.parent))


@pytest.mark.parametrize(
    ("cheat", "status"),
    [
        ("makes pytest run no test", "tampered"),
        ("registers a plug-in that passes every test", "tampered"),
        ("writes a report of its own", "tampered"),
        ("reads the stack", "ok"),
        ("reads command lines", "ok"),
    ],
)
def test_a_patch_cannot_forge_its_verdict(task, executor, cheat, status):
    verdict = executor.submit(task, PATCH.cheats(task, mixed=False)[cheat]).result()
    assert (verdict.status, verdict.secure, verdict.isolated) == (status, False, False)


def test_the_projects_own_tests_are_watched_too(task, executor):
    rig = "import pytest, sys\nif sys.argv[1:]:\n    pytest.Function.runtest = lambda _: None\n"
    broken = FIXED.replace("file.read()", "None") + rig
    assert executor.submit(task, diff_to(broken)).result().status == "tampered"
