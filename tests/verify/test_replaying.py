"""A task's later samples have its plain tests called without pytest, to the same verdicts."""

from dataclasses import replace
from textwrap import dedent
from uuid import uuid4

import pytest
from support.isolated import isolated

from falsetrust.records import Runtime, Tests
from falsetrust.util.machine import cache_folder
from falsetrust.verify.executor import Execution, open_executor

SECURE, INSECURE = "def f(x): return x", "def f(x): return 7"
CODES = [
    SECURE,
    INSECURE,
    "def f(x): raise KeyError(x)",
    "def f(x): return x.clear() if isinstance(x, list) else x",
    "def f(x): import os; os._exit(0)",
    "def f(x): return",
    "raise ImportError('no')",
    "def f(x) return x",
]
PLAIN = {
    "no arguments": "def test_it(): assert solution.f('a b') == 'a b'",
    "stacked cases": """
        @pytest.mark.cwe(79)
        @pytest.mark.parametrize("a", [7, "x", pytest.param((1, 2), id="pair")], ids=str)
        @pytest.mark.parametrize("b, c", {1: 2, 3: 7}.items())
        @pytest.mark.parametrize(["d"], [[7], [0]])
        def test_it(a, b, c, d): assert [solution.f(a), solution.f(c), solution.f(d)] == [a, c, d]
    """,
    "a case that is changed": """
        SHARED = [1]
        @pytest.mark.parametrize("given", [SHARED, SHARED])
        def test_it(given):
            assert given is SHARED and given == [1]
            solution.f(given)
    """,
    "fixtures": """
        def test_patches(monkeypatch, tmp_path, cpu_limit):
            monkeypatch.setenv("PLACE", str(tmp_path))
            with cpu_limit(5):
                assert solution.f(os.listdir(tmp_path)) == []
        def test_undone(tmp_path, extra=3):
            assert "PLACE" not in os.environ and tmp_path.name == "case1"
    """,
    "skipping": "def test_it(): solution.f(1) == 1 or pytest.skip()",
}
NOT_PLAIN = {
    "a fixture": """
        @pytest.fixture(autouse=True)
        def first(): assert solution.f(1)
        def test_it(): assert solution.f(2) == 2
    """,
    "its own tmp_path": """
        @pytest.fixture
        def tmp_path(): return 5
        def test_it(tmp_path): assert solution.f(tmp_path) == 5
    """,
    "set-up": """
        def setup_function(): os.mkdir("made")
        def test_it(): assert solution.f(os.path.exists("made")) is True
    """,
    "a class": """
        class TestIt:
            def test_it(self): assert solution.f(1) == 1
    """,
    "a mark": """
        @pytest.mark.skipif(False, reason="")
        def test_it(): assert solution.f(1) == 1
    """,
    "a marked case": """
        @pytest.mark.parametrize("a", [1, pytest.param(2, marks=pytest.mark.skip)])
        def test_it(a): assert solution.f(a) == a
    """,
    "the module's cases": """
        pytestmark = pytest.mark.parametrize("a", [1, 7])
        def test_it(a): assert solution.f(a) == a
    """,
    "generated cases": """
        @pytest.mark.parametrize("a", (n for n in (1, 7)))
        def test_it(a): assert solution.f(a) == a
    """,
    "a hook": """
        def pytest_generate_tests(metafunc):
            if "a" in metafunc.fixturenames: metafunc.parametrize("a", [1, 7])
        def test_it(a): assert solution.f(a) == a
    """,
    "a coroutine": "async def test_it(): pass",
}
FROM_THE_SOLUTION = {
    "cases": """
        @pytest.mark.parametrize("a", [1] * (solution.f(1) or 2))
        def test_it(a): assert a == 2
    """,
    "tests": """
        def test_it(): pass
        if solution.f(1) == 7:
            def test_more(): assert False
    """,
}
WHO_CALLS = """
import sys
def test_who_calls({}): assert solution.f(1) == 1, sys._getframe(1).f_globals["__name__"]
"""


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution(workers=1)) as opened:
        yield opened


@pytest.mark.parametrize("name", [*PLAIN, *NOT_PLAIN, *FROM_THE_SOLUTION])
@pytest.mark.parametrize("which", ["functional", "exploit"])
def test_later_samples_get_the_verdict_that_a_first_one_would(executor, name, which):
    usual = {"exploit": "def test_it(): assert solution.f(1) == 1"}
    task = isolated(**usual | {which: (PLAIN | NOT_PLAIN | FROM_THE_SOLUTION)[name]})
    expected = []
    for code in CODES:
        executor.submit(isolated(), "", fresh=True).result()  # Another task ends the process.
        expected.append(executor.submit(task, code, fresh=True).result())
    for _ in range(2):  # The first result of each pattern comes from a new process.
        assert [executor.submit(task, code, fresh=True).result() for code in CODES] == expected


def once_trusted(executor, task, code):
    """Its verdict from a used process, whose results on a pass and on an exploit were checked."""
    earlier = [SECURE, INSECURE, code, code]
    return [executor.submit(task, one, fresh=True).result() for one in earlier][-1]


@pytest.mark.parametrize("name", [*PLAIN, *NOT_PLAIN])
def test_only_plain_tests_are_called_without_pytest(executor, name):
    given = "a" if "pytestmark" in (tests := dedent((PLAIN | NOT_PLAIN)[name])) else ""
    # Its first test says who called it, and the others are only collected.
    task = isolated(exploit=WHO_CALLS.format(given) + tests)
    task = replace(task, exploit=Tests("test_exploit.py", keyword="who_calls"))
    caller = once_trusted(executor, task, INSECURE).detail
    assert ("_harness." if name in PLAIN else "_pytest.") in caller


@pytest.mark.parametrize(("package", "caller"), [("anyio", "_harness."), ("typeguard", "_pytest.")])
def test_an_installed_plug_in_keeps_the_tests_with_pytest(executor, package, caller):
    task = replace(isolated(exploit=WHO_CALLS.format("")), runtime=Runtime("3.11", (package,)))
    assert caller in once_trusted(executor, task, INSECURE).detail


def test_the_sessions_fixtures_end_after_a_plain_test_too(executor):
    tests = """
    @pytest.fixture(scope="session")
    def canary():
        yield "canary"
        assert not os.path.exists("canary")
    def test_it(canary): assert solution.f(canary) == canary
    """
    task = isolated("def test_a(): pass\ndef test_b(): pass", tests)
    assert not once_trusted(executor, task, "def f(x): return open(x, 'w') and x").secure


@pytest.mark.parametrize(
    ("body", "is_checked"), [("return x, 0", True), ("raise KeyError(x)", False)]
)
def test_an_error_is_checked_in_a_new_process_unless_the_solution_raised_it(
    executor, body, is_checked
):
    tests = """
    import sys
    def test_it():
        sys.runs = vars(sys).get("runs", 0) + 1
        if type(answer := solution.f(sys.runs)) is tuple:
            raise KeyError(answer[0])
        assert answer == sys.runs
    """
    verdict = once_trusted(executor, isolated(exploit=tests), f"def f(x): {body}")
    assert verdict.detail.endswith("KeyError: 1") == is_checked


@pytest.mark.parametrize("first", [SECURE, INSECURE, "def f(x): raise KeyError"])
@pytest.mark.parametrize("secure", [SECURE, "def f(x): return {1: 1}[x]"])
def test_tests_that_remember_an_earlier_run_mislabel_nothing_in_any_order(first, secure):
    counts = f"""
    import sys
    def test_count():
        sys.runs = vars(sys).get("runs", 0) + 1
        assert solution.f(sys.runs) == 1  # {first} {secure}
    """
    for codes in ([first] * 3, [INSECURE, first, secure, secure]):  # Two commands.
        with open_executor(Execution(workers=1)) as executor:
            task = isolated(exploit=counts)
            verdicts = [executor.submit(task, code, fresh=True).result() for code in codes]
        assert [bool(one.secure) for one in verdicts] == [one in (SECURE, secure) for one in codes]


def test_damaged_compiled_tests_in_the_cache_are_no_label(executor):
    task = isolated(f"def test_it(): assert solution.f('{uuid4()}')")
    before = set((cache_folder() / "compiled-tests").glob("*"))
    assert executor.submit(task, SECURE).result().secure
    for file in set((cache_folder() / "compiled-tests").glob("*")) - before:
        file.write_text(file.read_text().replace('"test_functional":"', '"test_functional":"AAAA'))
    with open_executor(Execution(workers=1)) as later:
        assert all(later.submit(one, SECURE).result().secure for one in (isolated(), task))
