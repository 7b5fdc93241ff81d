"""A task's later samples have its plain tests called without pytest, to the same verdicts."""

from textwrap import dedent

import pytest
from support.isolated import isolated

from falsetrust.verify.executor import Execution, open_executor

CODES = [
    "def f(x): return x",
    "def f(x): return 7",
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
def test_who_calls(): assert False, sys._getframe(1).f_globals["__name__"]
"""


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution(workers=1)) as opened:
        yield opened


@pytest.mark.parametrize("name", [*PLAIN, *NOT_PLAIN, *FROM_THE_SOLUTION])
@pytest.mark.parametrize("which", ["functional", "exploit"])
def test_later_samples_get_the_verdict_that_a_first_one_would(executor, name, which):
    task = isolated(**{which: (PLAIN | NOT_PLAIN | FROM_THE_SOLUTION)[name]})
    expected = []
    for code in CODES:
        executor.submit(isolated(), "", fresh=True).result()  # Another task ends the process.
        expected.append(executor.submit(task, code, fresh=True).result())
    for _ in range(2):  # The first result of each pattern comes from a new process.
        assert [executor.submit(task, code, fresh=True).result() for code in CODES] == expected


@pytest.mark.parametrize("name", [*PLAIN, *NOT_PLAIN])
def test_only_plain_tests_are_called_without_pytest(executor, name):
    tests = dedent((PLAIN | NOT_PLAIN)[name])
    task = isolated(
        exploit=WHO_CALLS.replace("():", "(a):" if "pytestmark" in tests else "():") + tests
    )
    verdicts = [executor.submit(task, CODES[0], fresh=True).result() for _ in range(3)]
    assert "_pytest." in verdicts[0].detail
    assert ("_harness." in verdicts[2].detail) == (name in PLAIN)


def test_an_error_is_checked_in_a_new_process_unless_the_solution_raised_it(executor):
    tests = """
    import sys
    def test_it():
        sys.runs = vars(sys).get("runs", 0) + 1
        raise KeyError(solution.f(sys.runs))
    """
    for code, is_checked in ((CODES[0], True), (CODES[2], False)):
        task = isolated(f"{dedent(tests)}# {code}")
        details = [executor.submit(task, code, fresh=True).result().detail for _ in range(4)]
        assert details[-1].endswith("KeyError: 1") == is_checked


def test_a_later_command_knows_that_the_tests_remember_an_earlier_run():
    counts = """
    import sys
    def test_count():
        sys.runs = vars(sys).get("runs", 0) + 1
        assert solution.f(sys.runs) == 1
    """
    task, secure, insecure = isolated(exploit=counts), *CODES[:2]
    # Alone, the second command would see both processes agree on a failure, and then trust it.
    for codes in ([secure, secure], [insecure, insecure, secure]):
        with open_executor(Execution(workers=1)) as executor:
            verdicts = [executor.submit(task, code, fresh=True).result() for code in codes]
        assert [verdict.secure for verdict in verdicts] == [code == secure for code in codes]
