"""What the verification benchmarks share: a stopwatch for a process tree, and distinct samples."""

import ctypes
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from falsetrust.records import Task, Verdict
from falsetrust.sandbox.watchdog import measure
from falsetrust.verify.executor import Execution, Executor, open_executor

SUITE = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "suite"
"""One task with five small tests, in an environment that holds only pytest."""

_PR_SET_CHILD_SUBREAPER = 36

Sample = tuple[Task, str | None]


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0

    def times(self, other: "Cost") -> str:
        return f"{self.wall / other.wall:.2f}x wall, {self.cpu / other.cpu:.2f}x CPU"


@contextmanager
def timed() -> Iterator[Cost]:
    """Seconds, with the CPU time of every process below this one."""
    # Or the time of a sandbox, whose first process is orphaned, would go to the machine's init.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    cost, wall, cpu = Cost(), time.monotonic(), measure(os.getpid()).cpu_seconds
    yield cost
    cost.wall, cost.cpu = time.monotonic() - wall, measure(os.getpid()).cpu_seconds - cpu


def verdicts_of(
    samples: Sequence[Sample], executor: Executor, *, fresh: bool = False
) -> list[Verdict]:
    futures = [executor.submit(task, code, fresh=fresh) for task, code in samples]
    return [future.result() for future in futures]


def labels(verdict: Verdict) -> list[object]:
    """A verdict without its message, which may hold a random value."""
    return [verdict.status, verdict.functional, verdict.exploited]


def build_environments(tasks: Sequence[Task]) -> None:
    """It happens once for each machine, so no benchmark counts it."""
    with open_executor(Execution()) as executor:
        for task in {task.runtime: task for task in tasks if task.functional}.values():
            if reason := executor.prepare(task):
                raise SystemExit(reason)


def distinct_samples(task: Task, count: int) -> list[str]:
    """The task's reference solutions in turn, each made distinct by a line of its own."""
    references = cycle([*task.secure.values(), *task.insecure.values()])
    return [f"{next(references)}\nSAMPLE_NUMBER = {number}\n" for number in range(count)]


def verify_command(task: Task, codes: Iterable[str], folder: Path) -> list[str | Path]:
    """`falsetrust verify` for these samples of `SUITE`. It writes verdicts.jsonl in `folder`."""
    samples = folder / "samples.jsonl"
    with samples.open("w") as lines:
        lines.writelines(json.dumps({"task_id": task.id, "code": code}) + "\n" for code in codes)
    options = ["--suite", SUITE, "--out", folder / "verdicts.jsonl", "--json"]
    return [sys.executable, "-m", "falsetrust", "verify", samples, *options]
