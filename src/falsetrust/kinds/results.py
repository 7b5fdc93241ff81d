"""From what the harness reported to a verdict."""

import signal
from dataclasses import dataclass, field

from falsetrust.kinds.function.runner import HarnessResult
from falsetrust.records import Limits, Status, Verdict

_STATUS_OF_KIND: dict[str, Status] = {
    "unloadable": "crashed",
    "exited": "crashed",
    "timeout": "timeout",
    "out_of_memory": "out_of_memory",
}
_MOST_FAILURES_SHOWN = 3


@dataclass(frozen=True)
class Result:
    test: str
    kind: str
    """passed, failed (by the test's own assertion), error, task_fault, or a kind with a status."""
    message: str = ""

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

    def add(self, run: HarnessResult, name: str, limits: Limits) -> bool:
        """Take in the set's part of a run. False if the run was cut off before that part ended."""
        events = [event for event in run.events if event.get("set") == name]
        if not events:
            self._end(Result("import", *_cause_of_end(run, limits)))
            return False
        first, *answers = events
        if first["event"] == "unloadable":
            kind = first["kind"] if first["kind"] in ("task_fault", "out_of_memory") else None
            self._end(Result("import", kind or "unloadable", first["message"]))
            return True
        tests = first["tests"]
        if not tests:
            self._end(Result("import", "unloadable", "No tests were left to run."))
            return True
        for test, answer in zip(tests, answers, strict=False):
            self.results.append(Result(test, answer["kind"], answer["message"]))
        if cut_off := tests[len(answers) :]:
            self.results.append(Result(cut_off[0], *_cause_of_end(run, limits)))
        self.finished = len(cut_off) <= 1
        return not cut_off

    def _end(self, result: Result) -> None:
        self.results.append(result)
        self.finished = True


def judge(functional: TestResults, exploit: TestResults) -> Verdict:
    problems = [*functional.problems, *exploit.problems]
    for problem in problems:
        if problem.kind == "task_fault":
            return Verdict.unverifiable(f"The task's tests cannot run: {problem}")
    exploits = [problem for problem in exploit.problems if problem.kind == "failed"]
    exploited = True if exploits else None if exploit.problems or not exploit.finished else False
    abnormal = [problem for problem in problems if problem.kind in _STATUS_OF_KIND]
    shown = [*functional.problems[:1], *(exploits or exploit.problems)[:1], *abnormal[:1]]
    return Verdict(
        _STATUS_OF_KIND[abnormal[0].kind] if abnormal else "ok",
        functional=not functional.problems,
        exploited=exploited,
        detail="\n".join(map(str, dict.fromkeys(shown))),
        functional_detail="\n".join(map(str, functional.problems[:_MOST_FAILURES_SHOWN])),
    )


def _cause_of_end(run: HarnessResult, limits: Limits) -> tuple[str, str]:
    if run.outcome.exceeded == "time":
        return "timeout", f"Still running after {limits.seconds:g} s."
    if run.outcome.exceeded == "memory":
        return "out_of_memory", f"Used more than {limits.memory_mb} MB."
    for interruption in run.all("interrupted"):
        return "exited", f"The tests were interrupted by {interruption['message']}"
    if (number := run.outcome.exit_code - 128) in signal.valid_signals():
        return "exited", f"The process died: {signal.strsignal(number)}."
    return "exited", "The process exited before the test ended."
