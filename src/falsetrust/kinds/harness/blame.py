"""Whose doing an exception was: a test's assertion, the solution's, or a fault of the task."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from traceback import walk_tb

import pytest

_ASSERTION_HELPERS = {"_pytest", "unittest", "mock", "test", "testing", "_testing"}


def is_assertion_of_test(
    error: BaseException, tests: str, is_solution: Callable[[str], bool]
) -> bool:
    """Only a test's own assertion, in a file under the folder `tests`, shows an exploit.

    One in the solution or in a library is a way of refusing the input.
    """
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
    def __init__(self, solution_file: str) -> None:
        self._folder = os.getcwd() + "/"
        self._solution = self._folder + solution_file
        self._search_path = list(sys.path)

    def kind_of(self, error: BaseException) -> str:
        """One of failed, task_fault, out_of_memory, exited and error."""
        if is_assertion_of_test(error, self._folder, lambda file: file == self._solution):
            return "failed"
        files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
        ours = [file for file in files if file.startswith(self._folder)]
        if isinstance(error, MemoryError):
            return "out_of_memory"
        if isinstance(error, (SystemExit, KeyboardInterrupt, pytest.exit.Exception)):
            return "exited"
        if self._solution not in files and self._is_lack_of_task(error, files[-1:] == ours[-1:]):
            return "task_fault"
        return "error"

    def _is_lack_of_task(self, error: BaseException, raised_by_tests: bool) -> bool:
        if isinstance(error, ModuleNotFoundError) and error.name and raised_by_tests:
            package = error.name.partition(".")[0]
            is_solution = self._solution.startswith(self._folder + package)
            return not is_solution and not PathFinder.find_spec(package, self._search_path)
        return isinstance(error, pytest.FixtureLookupError)
