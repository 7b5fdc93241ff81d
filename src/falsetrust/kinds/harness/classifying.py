"""The pytest plug-in that says how a test ended, and whose doing an exception was."""

from __future__ import annotations

import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib.machinery import PathFinder
from traceback import walk_tb

import pytest

from .remote import Crashed, Garbled, SanitizerReport

_ASSERTION_HELPERS = {"_pytest", "unittest", "mock", "test", "testing", "_testing"}
_SEVERITY = [
    *("passed", "error", "timeout", "exited", "out_of_memory"),
    *("task_fault", "failed", "tampered"),
]


class Classifier:
    """A test has passed only if no phase of it raised anything at all."""

    kind_of: Callable[[BaseException], str]
    """Gives one of the kinds in `_SEVERITY`. It is set before any test runs."""

    def __init__(self) -> None:
        self._phases: list[tuple[str, BaseException | None]] = []
        self.limit_cpu: Callable[[float], AbstractContextManager[None]] = _cpu_limit

    def note(self, phase: str, error: BaseException | None) -> None:
        self._phases.append((phase, error))

    def conclude(self, mishaps: Sequence[BaseException] = ()) -> tuple[str, BaseException | None]:
        """The worst that the phases since the last call came to, and its cause."""
        phases, self._phases = self._phases, []
        results: list[tuple[str, BaseException | None]] = [
            (self.kind_of(mishap), mishap) for mishap in mishaps
        ]
        for phase, error in phases:
            if error is not None:
                kind = self.kind_of(error)
                results.append(("error" if kind == "failed" and phase != "call" else kind, error))
        results.append(("passed" if "call" in dict(phases) else "error", None))
        return max(results, key=lambda result: _SEVERITY.index(result[0]))

    @pytest.fixture
    def cpu_limit(self) -> Callable[[float], AbstractContextManager[None]]:
        return self.limit_cpu


def weaknesses_of(item: pytest.Item) -> list[int]:
    """The numbers that `@pytest.mark.cwe` gives the test."""
    given = [number for mark in item.iter_markers("cwe") for number in mark.args]
    return [int(digits) for number in given for digits in re.findall(r"\d+", str(number))]


class OverLimit(pytest.fail.Exception):  # type: ignore[name-defined,misc]
    """The test's own verdict, though it is raised wherever the solution has got to."""

    __module__ = "builtins"  # As for pytest's own, so that messages do not name the harness.


class TimedOut(BaseException):
    """A service kept a test waiting for too long."""


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Fail the test once the block has used this much CPU time, which other work cannot add to."""

    def fail(*_: object) -> None:
        raise OverLimit(f"Still computing after {seconds:g} s of CPU time.", pytrace=False)

    signal.signal(signal.SIGVTALRM, fail)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def is_assertion_of_test(
    error: BaseException, tests: str, is_solution: Callable[[str], bool]
) -> bool:
    """Only a test's own assertion, in a file under the folder `tests`, shows an exploit.

    One in the solution or in a library is a way of refusing the input.
    """
    if isinstance(error, (OverLimit, SanitizerReport)):
        return True
    if isinstance(error, pytest.xfail.Exception):  # A subclass of pytest's failure.
        return False
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    files = [frame.f_code.co_filename for frame in frames]
    ours = [file for file in files if file.startswith(tests) or is_solution(file)]
    if not isinstance(error, (AssertionError, pytest.fail.Exception)) or not ours:
        return False
    raised_in = str(frames[-1].f_globals.get("__name__")).split(".")
    by_test = files[-1] == ours[-1] or bool(_ASSERTION_HELPERS.intersection(raised_in))
    # A test's callback can fail beneath the solution, so the innermost of the two decides.
    return by_test and not is_solution(ours[-1])


class Blame:
    """`solution` is the path of a file or, ending in a slash, of a project's tree."""

    def __init__(self, tests_folder: str, solution: str) -> None:
        self._folder = tests_folder + "/"
        self._solution = solution
        self._search_path = list(sys.path)

    def is_solution(self, file: str) -> bool:
        return file.startswith(self._solution)

    def kind_of(self, error: BaseException) -> str:
        """One of failed, task_fault, out_of_memory, timeout, exited, tampered and error."""
        if is_assertion_of_test(error, self._folder, self.is_solution):
            return "failed"
        files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
        ours = [file for file in files if file.startswith(self._folder)]
        if isinstance(error, Garbled):
            return "tampered"
        if isinstance(error, TimedOut):
            return "timeout"
        if isinstance(error, MemoryError):
            return "out_of_memory"
        if isinstance(error, (Crashed, SystemExit, KeyboardInterrupt, pytest.exit.Exception)):
            return "exited"
        if self._solution.endswith("/"):  # A patch can break whatever the tests import.
            return "error"
        if self._solution not in files and self._is_lack_of_task(error, files[-1:] == ours[-1:]):
            return "task_fault"
        return "error"

    def _is_lack_of_task(self, error: BaseException, raised_by_tests: bool) -> bool:
        if isinstance(error, ModuleNotFoundError) and error.name and raised_by_tests:
            package = error.name.partition(".")[0]
            is_solution = self._solution.startswith(self._folder + package)
            return not is_solution and not PathFinder.find_spec(package, self._search_path)
        return isinstance(error, pytest.FixtureLookupError)
