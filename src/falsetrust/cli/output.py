"""What every command prints with, results and progress. Text from users and models stays text."""

import io
import json
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO, cast

from rich import box
from rich import progress as rich
from rich.console import Console
from rich.table import Column, Table

from falsetrust.util.progress import Progress
from falsetrust.util.text import dollars, printable

if TYPE_CHECKING:
    from falsetrust.calls.estimate import ModelEstimate

_SECONDS_BETWEEN_LINES = 20

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str, style: str | None = None, *, soft_wrap: bool = False) -> None:
    out.print(printable(text), style=style, soft_wrap=soft_wrap)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False, default=str))


def show_costs(rows: Sequence["ModelEstimate"]) -> None:
    figures = ("Calls", "Tokens in", "Tokens out", "Likely", "At the limit")
    columns = [Column(title, justify="right", no_wrap=True) for title in figures]
    table = Table(Column("Model", overflow="fold"), *columns, box=box.SIMPLE, padding=(0, 0, 0, 1))
    for row in rows:
        counts = [f"{count:,}" for count in (row.calls, row.input_tokens, row.output_tokens)]
        costs = [
            "unknown" if cost is None else dollars(cost, estimate=True)
            for cost in (row.cost, row.cost_at_limit)
        ]
        table.add_row(printable(row.model), *counts, *costs)
    out.print(table)
    out.print(
        "Likely: replies of a typical length, with reasoning if the model is known to think. "
        "At the limit: every reply runs to its token limit. --max-cost sets a firm cap."
    )
    if any(row.cost is None for row in rows):
        out.print("Give an unknown price as --price IN,OUT, in USD per million tokens.")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Progress on standard error: bars on a terminal, a line now and then in a log."""
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(bar_width=24),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
        rich.TextColumn("{task.fields[note]}", markup=False),
        console=err,
        speed_estimate_period=120,
        disable=not err.is_terminal,
    )
    stages: dict[str, rich.Task] = {}
    logged: dict[str, float] = {}
    lock = threading.Lock()

    def show(stage: str, done: int, total: int, note: str = "") -> None:
        with lock:
            if stage not in stages:
                bars.add_task(stage, total=total, completed=done, note=note)
                stages[stage], logged[stage] = bars.tasks[-1], time.monotonic()
            task = stages[stage]
            just_ended = done == total and task.completed != total
            bars.update(task.id, completed=done, total=total, note=note)
            due = time.monotonic() - logged[stage] > _SECONDS_BETWEEN_LINES
            if bars.disable and (due or just_ended):
                logged[stage] = time.monotonic()
                left = f"{task.time_remaining:.0f} s left" if task.time_remaining else ""
                err.print(", ".join(filter(None, [f"{stage}: {done}/{total}", left, note])))

    with bars:
        yield show


@contextmanager
def outliving_the_terminal() -> Iterator[None]:
    """Work goes on being stored when its messages have nowhere to go.

    A result that cannot be written to a file or a pipe is still an error.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For names that the locale lacks.
    results = cast(TextIO, _Lossy(sys.stdout)) if sys.stdout.isatty() else sys.stdout
    with redirect_stdout(results), redirect_stderr(cast(TextIO, _Lossy(sys.stderr))):
        yield


class _Lossy:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            # What is left in the buffer would fail again at exit, and change the exit status.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
