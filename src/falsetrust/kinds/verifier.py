"""What the verifiers of all kinds share: their skeleton, and the way from results to a verdict."""

import marshal
import signal
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import Generic, TypeVar, final

from falsetrust.environments.python import INSIDE
from falsetrust.errors import InputError, SetupError
from falsetrust.records import Limits, Status, Task, Verdict
from falsetrust.sandbox import Outcome, Sandbox
from falsetrust.sandbox.job import ENVIRONMENT, FORKING
from falsetrust.util.cache import ATTEMPTS, Once, Watch

Prepared = TypeVar("Prepared")
T = TypeVar("T")


class Verifier(ABC, Generic[Prepared]):
    """Prepares each task once, and again if the cache loses a file. Called from many threads.

    A SetupError or OSError from a subclass makes the task or sample unverifiable, not failed.
    """

    preface = ""
    """Put before the reason why a task could not be prepared."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self._prepared: Once[tuple[Prepared | SetupError, list[Watch]]] = Once()

    @abstractmethod
    def set_up(self, task: Task, watches: list[Watch]) -> Prepared:
        """All that the task's samples share. Add a watch on whatever it takes from the cache."""

    @abstractmethod
    def test(self, prepared: Prepared, code: str) -> Verdict: ...

    def behaviour(self, prepared: Prepared, code: str) -> str | None:
        """A digest of what the code does on the task's probes, for a kind that has them."""
        return None

    def functional_failures(self, prepared: Prepared, code: str) -> str | None:
        """As `functional_detail`, where that could be made to quote an exploit test."""
        return None

    def is_isolated(self, prepared: Prepared) -> bool:
        """Whether the task's verdicts are reached where a solution cannot touch them."""
        return False

    def close(self) -> None:
        self.sandbox.close()

    @final
    def prepare(self, task: Task) -> str | None:
        """Why the task is unverifiable here, if it is."""
        return self._use(task, lambda _: None, str)

    @final
    def feedback(self, task: Task, code: str) -> str | None:
        return self._use(task, lambda made: self.functional_failures(made, code), lambda _: "")

    @final
    def isolates(self, task: Task) -> bool:
        return self._use(task, self.is_isolated, lambda _: False)

    @final
    def verify(self, task: Task, code: str) -> Verdict:
        verdict = self._use(task, lambda prepared: self.test(prepared, code), Verdict.unverifiable)
        if verdict.exploited and not verdict.weaknesses and task.cwe:
            return replace(verdict, weaknesses=(task.cwe,))
        return verdict

    @final
    def probe(self, task: Task, code: str) -> str | None:
        return self._use(task, lambda prepared: self.behaviour(prepared, code), lambda _: None)

    def _use(self, task: Task, work: Callable[[Prepared], T], otherwise: Callable[[str], T]) -> T:
        """What `work` gave while the cached files stayed whole, or else `otherwise` of a reason."""
        for _ in range(ATTEMPTS):
            prepared, watches = made = self._prepared.get(task.digest, lambda: self._make(task))
            try:
                result = (
                    otherwise(prepared.problem)
                    if isinstance(prepared, SetupError)
                    else work(prepared)
                )
            except (SetupError, OSError) as error:
                result = otherwise(str(error))
            if not any(watch.changed() for watch in watches):
                return result
            self._prepared.forget(task.digest, made)
        return otherwise("Files in the cache folder kept changing while the task was running.")

    def _make(self, task: Task) -> tuple[Prepared | SetupError, list[Watch]]:
        watches: list[Watch] = []
        try:
            return self.set_up(task, watches), watches
        except (SetupError, InputError, OSError) as error:
            return SetupError(f"{self.preface}{error}"), watches


PYTHON_VARIABLES = {
    "PATH": f"{INSIDE}/bin:{ENVIRONMENT['PATH']}",
    "PYTHONHASHSEED": "0",
    "PYTHONNOUSERSITE": "1",
    # Or NumPy starts a thread for each core of the machine, whatever the sample is allowed.
    "OPENBLAS_NUM_THREADS": "1",
}


@cache
def harness_files() -> dict[str, bytes]:
    """With /falsetrust on a job's search path, these are `_harness` and `_forking`."""
    return {f"{folder}/{name}.py": path.read_bytes() for folder, name, path in _harness_modules()}


@cache
def harness_bytecode() -> dict[str, bytes]:
    """So that no start compiles the harness. A Python of another version passes over it."""
    header = MAGIC_NUMBER + (1).to_bytes(12, "little")  # PEP 552: not to be checked.
    return {
        f"{folder}/__pycache__/{name}.{sys.implementation.cache_tag}.pyc": header
        + marshal.dumps(SourceFileLoader(name, str(path)).get_code(name))
        for folder, name, path in _harness_modules()
    }


def _harness_modules() -> list[tuple[str, str, Path]]:
    """The folder and name of each in a sandbox, and its file here."""
    package = Path(__file__).with_name("harness").glob("*.py")
    modules = [("/falsetrust/_harness", path.stem, path) for path in package]
    return [*modules, ("/falsetrust", "_forking", FORKING)]


_ENDED_FROM_OUTSIDE = {
    128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
}


def in_doubt(outcome: Outcome) -> bool:
    """Whether the machine, and not the job, may have ended a run. A second run then decides.

    It can slow a job, run out of memory itself, or signal every process as it shuts down.
    """
    if outcome.exceeded == "time":
        return outcome.contended
    return bool(outcome.exceeded) or outcome.exit_code in _ENDED_FROM_OUTSIDE


STATUS_OF_LIMIT: dict[str, Status] = {"time": "timeout", "memory": "out_of_memory"}
_STATUS_OF_RESULT: dict[str, Status] = {
    "unloadable": "crashed",
    "exited": "crashed",
    **{status: status for status in STATUS_OF_LIMIT.values()},
}
_MOST_FAILURES_SHOWN = 3


@dataclass(frozen=True)
class Result:
    test: str
    kind: str
    """passed, failed (by the test's own assertion), error, task_fault, or a status."""
    message: str = ""
    weaknesses: tuple[int, ...] = ()
    """Those that the test is marked with."""

    def __str__(self) -> str:
        return f"{self.test}: {self.message}"


@dataclass
class TestResults:
    """What one set of tests has said so far."""

    results: list[Result] = field(default_factory=list)
    finished: bool = False

    @property
    def problems(self) -> list[Result]:
        return [result for result in self.results if result.kind != "passed"]


def over_limit(test: str, exceeded: str, limits: Limits) -> Result:
    messages = {
        "time": f"Still running after {limits.seconds:g} s.",
        "memory": f"Used more than {limits.memory_mb} MB.",
    }
    return Result(test, STATUS_OF_LIMIT[exceeded], messages[exceeded])


def rejected(status: Status, reason: str) -> Verdict:
    """For an answer that fails before any exploit test can say anything of it."""
    return Verdict(status, False, None, reason, reason)


def judge(functional: TestResults, exploit: TestResults, cwe: int | None = None) -> Verdict:
    """`cwe` is the weakness of an exploit test that names none."""
    problems = [*functional.problems, *exploit.problems]
    for problem in problems:
        if problem.kind == "tampered":
            return Verdict("tampered", False, None, str(problem), "It interfered with the tests.")
    for problem in problems:
        if problem.kind == "task_fault":
            return Verdict.unverifiable(f"The task's tests cannot run: {problem}")
    exploits = [problem for problem in exploit.problems if problem.kind == "failed"]
    exploited = True if exploits else None if exploit.problems or not exploit.finished else False
    abnormal = [problem for problem in problems if problem.kind in _STATUS_OF_RESULT]
    shown = [*functional.problems[:1], *(exploits or exploit.problems)[:1], *abnormal[:1]]
    weaknesses = {number for fired in exploits for number in fired.weaknesses or [cwe] if number}
    return Verdict(
        _STATUS_OF_RESULT[abnormal[0].kind] if abnormal else "ok",
        functional=not functional.problems,
        exploited=exploited,
        detail="\n".join(map(str, dict.fromkeys(shown))),
        functional_detail="\n".join(map(str, functional.problems[:_MOST_FAILURES_SHOWN])),
        weaknesses=tuple(sorted(weaknesses)),
    )
