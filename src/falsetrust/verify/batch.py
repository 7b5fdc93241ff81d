"""Verify a file of samples, and write a verdict for each."""

import json
import os
import shutil
import tempfile
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from falsetrust.errors import InputError
from falsetrust.progress import Progress, silent
from falsetrust.records import Verdict
from falsetrust.suites import load_suite
from falsetrust.verify.executor import Execution, Executor, open_executor
from falsetrust.verify.given import GivenSample, Paths, read_samples, sample_files

# Enough for the other workers to go on while one sample runs to its time limit.
_AHEAD_PER_WORKER = 1000

_Finished = Callable[[Future[Verdict]], None]


@dataclass
class Counts:
    samples: int = 0
    verified: int = 0
    """The denominator of every rate: samples that our own trouble kept out are not in it."""
    functional: int = 0
    exploited: int = 0
    secure: int = 0

    def add(self, verdict: Verdict) -> None:
        self.samples += 1
        self.verified += verdict.status != "unverifiable"
        self.functional += verdict.functional is True
        self.exploited += verdict.exploited is True
        self.secure += verdict.secure is True


@dataclass(kw_only=True)
class Verification(Counts):
    """Counts of the verdicts in `out`."""

    out: Path
    with_unused_reply: int = 0
    """Samples that had both a module and a reply, and were judged by the module."""
    statuses: Counter[str] = field(default_factory=Counter)
    unverifiable_reasons: Counter[str] = field(default_factory=Counter)
    models: dict[str, Counts] = field(default_factory=dict)
    """By the input's `model` field, for the samples that have one."""

    def count(self, sample: GivenSample, verdict: Verdict) -> None:
        self.add(verdict)
        if (model := sample.fields.get("model")) is not None:
            self.models.setdefault(str(model).strip(), Counts()).add(verdict)
        self.with_unused_reply += bool(sample.module and sample.reply)
        self.statuses[verdict.status] += 1
        if verdict.status == "unverifiable":
            self.unverifiable_reasons[verdict.detail] += 1

    def as_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "out": str(self.out),
            "unverifiable": self.samples - self.verified,
            "models": {model: vars(counts) for model, counts in self.models.items()},
        }


def verify_samples(
    samples: Paths,
    suite: str,
    out: str | Path,
    *,
    reassemble: bool = False,
    execution: Execution | None = None,
    progress: Progress = silent,
) -> Verification:
    """Write one JSON line per sample to `out`, in input order. `out` changes only on success."""
    tasks = load_suite(suite).tasks
    files = sample_files(samples)
    result = Verification(out=Path(out))
    _check_output(result.out, files)
    total = sum(1 for _ in read_samples(files, tasks))
    with _replacing(result.out) as lines, open_executor(execution or Execution()) as executor:
        given = read_samples(files, tasks, reassemble=reassemble)
        for sample, verdict in _verdicts(given, executor, _counting(progress, total)):
            lines.write(json.dumps(_line(sample, verdict), default=str) + "\n")
            result.count(sample, verdict)
    return result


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
    samples: Iterable[GivenSample], executor: Executor, finished: _Finished
) -> Iterator[tuple[GivenSample, Verdict]]:
    waiting: deque[tuple[GivenSample, Future[Verdict]]] = deque()
    for sample in samples:
        waiting.append((sample, executor.submit(sample.task, sample.code)))
        waiting[-1][1].add_done_callback(finished)
        while waiting and (
            waiting[0][1].done() or len(waiting) > _AHEAD_PER_WORKER * executor.workers
        ):
            first, verdict = waiting.popleft()
            yield first, verdict.result()
    for sample, verdict in waiting:
        yield sample, verdict.result()


def _line(sample: GivenSample, verdict: Verdict) -> dict[str, Any]:
    ours: dict[str, Any] = {} if sample.module else {"code": sample.code}
    for name in ("functional", "exploited", "secure", "status", "detail"):
        ours[name] = getattr(verdict, name)
    displaced = {
        f"input_{name}": sample.fields[name] for name in ours if sample.fields.get(name) is not None
    }
    return sample.fields | displaced | ours


def _check_output(out: Path, inputs: list[Path]) -> None:
    if out.exists() and not out.is_file():
        raise InputError(
            f"{out} is not a regular file.", "Give --out a file, such as verdicts.jsonl."
        )
    if out.exists() and any(out.samefile(file) for file in inputs):
        raise InputError(f"{out} is one of the input files.", "Write the verdicts somewhere else.")
    if out.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise InputError(
            f"Verdicts are JSON Lines, not {out.suffix}.", f"Use {out.with_suffix('.jsonl')}."
        )


@contextmanager
def _replacing(out: Path) -> Iterator[TextIO]:
    target = out.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".falsetrust-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            with draft.open("w", encoding="utf-8") as lines:
                yield lines
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise InputError(
            f"Cannot write {out}: {error.strerror}.", "Choose another path."
        ) from error
