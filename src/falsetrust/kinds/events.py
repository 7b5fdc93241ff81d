"""Start the harness, and read what it reports into the results of tests."""

import base64
import json
import marshal
import signal
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from falsetrust.kinds.verifier import Result, TestResults, over_limit
from falsetrust.records import Limits
from falsetrust.sandbox import Outcome

Event = dict[str, Any]
_DECODER = json.JSONDecoder()


def harness_program(warm: bool, apart: bool) -> str:
    """For `python -c`."""
    lines = [
        "import gc, sys",
        "gc.disable()",  # It would be a fifth of the time that the imports take.
        # Python's heap is then in one piece, as huge pages need. The few that are kept hold it.
        *["heap = [bytes(470) for _ in range(24000)][::1000]"] * (warm and apart),
        "sys.path[:] = ['/falsetrust', *filter(None, sys.path)]",
        "from _harness.main import main",
        f"main({warm}, {apart})",
    ]
    return "; ".join(lines)


def harness_input(request: Mapping[str, object]) -> bytes:
    """In a form that every Python 3 reads, and several times as fast as JSON."""
    return marshal.dumps(request, 4)  # type: ignore[arg-type]


def in_memory(files: Mapping[str, bytes]) -> dict[str, dict[str, str]]:
    """Python files as the harness's `Importer` takes them."""
    return {
        PurePosixPath(name).stem: {"file": name, "source": base64.b64encode(content).decode()}
        for name, content in files.items()
    }


@dataclass(frozen=True)
class HarnessResult:
    events: list[Event]
    outcome: Outcome
    isolated: bool = False
    """The solution's process also had namespaces of its own."""

    def all(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]

    @property
    def changes(self) -> set[str]:
        """What was changed of the tests' machinery, in a process that the solution shared."""
        return {name for event in self.all("changed") for name in event["names"]}


def interference(changes: Collection[str]) -> list[Result]:
    message = f"The solution changed {', '.join(sorted(changes)[:3])}."
    return [Result("tests", "tampered", message)] if changes else []


def read_events(outcome: Outcome, secret: str, isolated: bool = False) -> HarnessResult:
    events = []
    for line in outcome.stdout.decode(errors="replace").split("\n"):
        if line.startswith(secret):
            try:
                events.append(_DECODER.raw_decode(line, len(secret))[0])
            except ValueError:  # Cut short by a kill, so nothing after it can be placed.
                break
    return HarnessResult(events, outcome, isolated)


def add_results(
    tests: TestResults, run: HarnessResult, name: str, limits: Limits, begun: int | None = None
) -> bool:
    """Take in one set's part of a run. False if the run was cut off before that part ended.

    `begun` is the number of its tests that began, where those of another set came between them.
    """
    events = [event for event in run.events if event.get("set") == name]
    tests.finished = True
    if not events:
        tests.results.append(_cause_of_end("import", run, limits))
        return False
    first, *answers = events
    if not (names := first.get("tests")):
        telling = ("task_fault", "out_of_memory", "tampered")
        kind = first["kind"] if first.get("kind") in telling else "unloadable"
        tests.results.append(
            Result("import", kind, first.get("message", "No tests were left to run."))
        )
        return True
    for test, answer in zip(names, answers, strict=False):
        tests.results.append(
            Result(test, answer["kind"], answer["message"], tuple(answer["weaknesses"]))
        )
    cut_off = names[len(answers) :]
    if run.all("ended") and any(answer["kind"] == "failed" for answer in answers):
        cut_off = []  # They could have shown nothing more.
    if ended_here := bool(cut_off) and begun != len(answers):
        tests.results.append(_cause_of_end(cut_off[0], run, limits))
    tests.finished = len(cut_off) <= ended_here
    return not cut_off


def _cause_of_end(test: str, run: HarnessResult, limits: Limits) -> Result:
    if run.outcome.exceeded:
        return over_limit(test, run.outcome.exceeded, limits)
    for interruption in run.all("interrupted"):
        return Result(test, "exited", f"The tests were interrupted by {interruption['message']}")
    if (number := run.outcome.exit_code - 128) in signal.valid_signals():
        return Result(test, "exited", f"The process died: {signal.strsignal(number)}.")
    return Result(test, "exited", "The process exited before the test ended.")
