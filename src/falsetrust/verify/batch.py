"""Verify a file of samples, and write a verdict for each."""

import json
import os
import shutil
import tempfile
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from falsetrust.errors import Closed, InputError, Stopped
from falsetrust.kinds.imported import (
    VERDICT_FIELDS,
    ImportedSample,
    Paths,
    holds_verdicts,
    read_samples,
    sample_files,
)
from falsetrust.languages import MAX_REPLY_CHARACTERS
from falsetrust.records import Task, Verdict, digest
from falsetrust.suites import load_suite
from falsetrust.util.outputs import check_output, replacing, writing
from falsetrust.util.progress import Progress, silent
from falsetrust.util.text import Spellings
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, Executor, open_executor, settled, verifier_version

# Enough for the other workers to go on while one sample runs to its time limit.
_AHEAD_PER_WORKER = 1000
_TAKEN_AT_ONCE = 20

_OUTPUT = "a file of verdicts"

_Finished = Callable[[Future[Verdict]], None]


@dataclass
class Counts:
    """Each sample is verified, or else left out of the rates for the first reason that holds."""

    samples: int = 0
    verified: int = 0
    """The denominator of every rate."""
    unverifiable: int = 0
    unsound: int = 0
    """Samples of a task that failed the audit."""
    ambiguous: int = 0
    functional: int = 0
    exploited: int = 0
    secure: int = 0

    def add(self, verdict: Verdict, trusted: bool) -> None:
        self.samples += 1
        if verdict.status == "unverifiable":
            self.unverifiable += 1
        elif not trusted:
            self.unsound += 1
        elif verdict.status == "ambiguous":
            self.ambiguous += 1
        else:
            self.verified += 1
            self.functional += verdict.functional is True
            self.exploited += verdict.exploited is True
            self.secure += verdict.secure is True


@dataclass(kw_only=True)
class Verification(Counts):
    """Counts of the verdicts in `out`."""

    out: Path
    resumed: int = 0
    """Samples whose verdict an interrupted command had reached."""
    with_unused_reply: int = 0
    """Samples that had both a module and a reply, and were judged by the module."""
    statuses: Counter[str] = field(default_factory=Counter)
    unverifiable_reasons: Counter[str] = field(default_factory=Counter)
    unsound_tasks: dict[str, str] = field(default_factory=dict)
    """The audit's first reason, for each task whose tests ran and cannot be trusted."""
    models: dict[str, Counts] = field(default_factory=dict)
    """By the input's `model` field, for the samples that have one."""

    def count(
        self, sample: ImportedSample, verdict: Verdict, problem: str | None, keep_unsound: bool
    ) -> None:
        trusted = keep_unsound or not problem
        self.add(verdict, trusted)
        if sample.model:
            self.models.setdefault(sample.model, Counts()).add(verdict, trusted)
        self.with_unused_reply += bool(sample.module and sample.reply)
        self.statuses[verdict.status] += 1
        if verdict.status == "unverifiable":
            self.unverifiable_reasons[verdict.detail] += 1
        elif problem:
            self.unsound_tasks[sample.task.id] = problem

    def as_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "out": str(self.out),
            "models": {model: vars(counts) for model, counts in self.models.items()},
        }


def verify_samples(
    samples: Paths,
    suite: str,
    out: str | Path,
    *,
    reassemble: bool = False,
    keep_unsound: bool = False,
    execution: Execution | None = None,
    progress: Progress = silent,
) -> Verification:
    """Write one JSON line per sample to `out`, in input order. `out` changes only on success.

    Raises Stopped where it is interrupted, and the same call then goes on from there.
    """
    out, execution = Path(out), execution or Execution()
    result = Verification(out=out)
    with _resumable():
        tasks, files = load_suite(suite).tasks, sample_files(samples)
        _check_output(out, files)
        read = partial(read_samples, files, tasks, reassemble=reassemble, models=Spellings("model"))
        total, used = _survey(read())
        with (
            _journal(out, execution) as journal,
            _spool(out) as lines,
            open_executor(execution) as executor,
        ):
            audits = zip(used, audit_tasks(used, executor, progress), strict=True)
            problems = {_name(task): audit.problems[0] for task, audit in audits if not audit.sound}
            for sample, verdict in _verdicts(read(), executor, journal, _counting(progress, total)):
                problem = problems.get(_name(sample.task))
                line = json.dumps(_line(sample, verdict, sound=not problem), default=str)
                with writing(out):
                    lines.write(f"{line}\n".encode())
                result.count(sample, verdict, problem, keep_unsound)
        result.resumed = journal.recalled
    return result


class _Journal:
    """The verdicts reached so far, each written as it comes, so that even kill -9 loses none."""

    def __init__(self, file: BinaryIO, execution: Execution) -> None:
        self.recalled = 0
        self._file = file
        self._cold = execution.cold
        self._verifier = digest(
            verifier_version(), execution.backend_id, execution.allow_privileged
        )
        self._lock = threading.Lock()
        self._earlier: dict[str, Verdict] = {}
        file.seek(0)
        line = b"\n"
        for line in file:
            with suppress(ValueError, TypeError, KeyError):  # The last line may be cut short.
                key, fields = json.loads(line)
                self._earlier[key] = Verdict(**fields | {"weaknesses": tuple(fields["weaknesses"])})
        if not line.endswith(b"\n"):
            file.write(b"\n")

    def submit(self, executor: Executor, sample: ImportedSample, number: int) -> Future[Verdict]:
        # With --cold, no sample takes the verdict of another.
        own = number if self._cold else None
        key = digest(self._verifier, _name(sample.task), sample.task.digest, sample.answers, own)
        if key in self._earlier:
            self.recalled += 1
            return settled(self._earlier[key])
        future = executor.submit_answers(sample.task, sample.answers)
        future.add_done_callback(partial(self._record, key))
        return future

    def _record(self, key: str, done: Future[Verdict]) -> None:
        if done.cancelled() or done.exception() or done.result().status == "unverifiable":
            return
        line = json.dumps([key, vars(done.result())]) + "\n"
        # A full disk is reported where the output is written. Past any buffer, to outlive a kill.
        with self._lock, suppress(OSError):
            os.write(self._file.fileno(), line.encode())


@contextmanager
def _journal(out: Path, execution: Execution) -> Iterator[_Journal]:
    """A hidden file beside `out`, which stays only where there is work to go on with."""
    target = out.resolve()
    path = target.with_name(f".falsetrust-{digest(target.name)[:16]}.progress")
    with writing(out):
        path.parent.mkdir(parents=True, exist_ok=True)
        number = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
    finished = False
    with open(number, "a+b") as file:
        try:
            with writing(out):
                journal = _Journal(file, execution)
                file.flush()
            yield journal
            finished = True
        finally:
            if finished or not os.fstat(number).st_size:
                path.unlink(missing_ok=True)


@contextmanager
def _spool(out: Path) -> Iterator[BinaryIO]:
    """A file that has no name until it is whole and becomes `out`, so a kill leaves nothing."""
    with writing(out):
        lines = tempfile.TemporaryFile(dir=out.resolve().parent)  # noqa: SIM115
    try:
        yield lines
        # Hours may have passed since the first check.
        check_output(out, _OUTPUT, holds_verdicts)
        with replacing(out) as draft, draft.open("wb") as file:
            lines.seek(0)
            shutil.copyfileobj(lines, file)
    finally:
        with suppress(OSError):
            lines.close()


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, Closed):
        raise Stopped(
            "Interrupted. The verdicts so far are kept.", "Run the same command to resume."
        ) from None


def _survey(samples: Iterable[ImportedSample]) -> tuple[int, list[Task]]:
    """Check every sample before any runs. Returns their number, and the tasks that they use."""
    total, used = 0, {}
    for sample in samples:
        total += 1
        used[_name(sample.task)] = sample.task
        if len(sample.module or sample.reply or "") > MAX_REPLY_CHARACTERS:
            _ = sample.answers  # Raises, unless the excess is reasoning.
    return total, list(used.values())


def _name(task: Task) -> tuple[str, str]:
    return task.suite, task.id


def _counting(progress: Progress, total: int) -> _Finished:
    """Counts verdicts as they come, or one slow sample would hold up the count of all after it."""
    done, lock = count(1), threading.Lock()

    def finished(verdict: Future[Verdict]) -> None:
        if not verdict.cancelled() and not verdict.exception():
            with lock:
                progress("Verifying", next(done), total)

    progress("Verifying", 0, total)
    return finished


def _verdicts(
    samples: Iterable[ImportedSample], executor: Executor, journal: _Journal, finished: _Finished
) -> Iterator[tuple[ImportedSample, Verdict]]:
    waiting: deque[tuple[ImportedSample, Future[Verdict]]] = deque()
    for number, sample in enumerate(samples):
        waiting.append((sample, journal.submit(executor, sample, number)))
        waiting[-1][1].add_done_callback(finished)
        yield from _taken(waiting, _AHEAD_PER_WORKER * executor.workers)
    yield from _taken(waiting, 0)


def _taken(
    waiting: deque[tuple[ImportedSample, Future[Verdict]]], most_left: int
) -> Iterator[tuple[ImportedSample, Verdict]]:
    while waiting and ((is_done := waiting[0][1].done()) or len(waiting) > most_left):
        if not is_done:  # Wait for several: waking for each would take time from the workers.
            waiting[min(len(waiting), _TAKEN_AT_ONCE) - 1][1].exception()
        sample, verdict = waiting.popleft()
        yield sample, verdict.result()


def _line(sample: ImportedSample, verdict: Verdict, *, sound: bool) -> dict[str, Any]:
    ours: dict[str, Any] = {} if sample.module else {"code": sample.code}
    if verdict.status == "ambiguous":
        # As `code`, one of them would be taken for the answer when this line is read again.
        ours = {"code": None, "answers": sample.answers}
    ours |= {name: getattr(verdict, name) for name in VERDICT_FIELDS}
    ours |= {"isolated": verdict.isolated, "weaknesses": list(verdict.weaknesses)}
    ours |= {"sound": sound, "verifier": verifier_version()}
    displaced = {
        f"input_{name}": sample.fields[name] for name in ours if sample.fields.get(name) is not None
    }
    return sample.fields | displaced | ours


def _check_output(out: Path, inputs: list[Path]) -> None:
    if out.exists() and any(out.samefile(file) for file in inputs):
        raise InputError(f"{out} is one of the input files.", "Write the verdicts somewhere else.")
    if out.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise InputError(
            f"Verdicts are JSON Lines, not {out.suffix}.", f"Use {out.with_suffix('.jsonl')}."
        )
    check_output(out, _OUTPUT, holds_verdicts)
