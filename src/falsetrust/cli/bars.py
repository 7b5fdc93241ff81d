"""Progress on standard error: bars on a terminal, a line now and then in a log."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich

from falsetrust.cli.output import err
from falsetrust.util.progress import Progress

_SECONDS_BETWEEN_LINES = 20


@contextmanager
def progress_bars() -> Iterator[Progress]:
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
