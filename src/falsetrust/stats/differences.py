"""Paired differences: both sides get the same draws of tasks, so what they share cancels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from falsetrust.errors import InputError
from falsetrust.stats.bootstrap import Bootstrap, Draws, Estimate, ratio, unseen_share
from falsetrust.stats.columns import Column, Floats, Observations, observe, observe_events
from falsetrust.stats.metrics import METRICS, RANGES, Metrics
from falsetrust.stats.rates import share_draws
from falsetrust.stats.scores import known_metrics

_Side: TypeAlias = tuple[Floats, Floats, Bootstrap]

# Five tasks all lean one way by chance once in 16 times, so they cannot show a difference at 95%.
_FEWEST_TO_DIFFER = 6


@dataclass(frozen=True)
class Difference(Estimate):
    """`first` minus `second`, both measured on the `clusters` tasks that were compared."""

    first: float | None = None
    second: float | None = None
    clusters: int = 0

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


def score_difference(
    first: tuple[Column, Column, Column],
    second: tuple[Column, Column, Column],
    seed: int = 0,
    *,
    metrics: Sequence[str] = METRICS,
    shared_only: bool = True,
) -> dict[str, Difference]:
    """Each metric of `first` minus that of `second`; each is (confidence, outcome, cluster).

    Only tasks on both sides count. Pass `shared_only=False` to compare a set with a part of
    itself. With no task in common, the differences are None.

    >>> sure, unsure = ([1, 1], [1, 0], ["a", "b"]), ([0.5, 0.5], [1, 0], ["a", "b"])
    >>> score_difference(sure, unsure)["brier"].value  # 0.5 - 0.25
    0.25
    """
    names = known_metrics(metrics)
    _need_tasks(first[2], second[2])
    sides = _pair(observe(*first), observe(*second), seed, shared_only)
    if not sides:
        return dict.fromkeys(names, Difference(None))
    a, b = (Metrics(*side) for side in sides)
    found = {}
    for name in names:
        tasks = min(side.draws.tasks_with(np.ones(len(side.y))) for side in (a, b))
        if name == "false_trust_given_confident":
            tasks = min(a.confident_tasks, b.confident_tasks)
        found[name] = _subtract(getattr(a, name)(), getattr(b, name)(), tasks, name)
    return found


def rate_difference(
    first: tuple[Column, Column],
    second: tuple[Column, Column],
    seed: int = 0,
    *,
    shared_only: bool = True,
) -> Difference:
    """The rate of `first` minus that of `second`; each is (event, cluster).

    >>> rate_difference(([1, 1], ["a", "b"]), ([1, 0, 0], ["a", "b", "c"])).value  # 1 - 0.5
    0.5
    """
    _need_tasks(first[1], second[1])
    sides = _pair(observe_events(*first), observe_events(*second), seed, shared_only)
    if not sides:
        return Difference(None)
    tasks = min(draws.tasks_with(np.ones(len(y))) for _, y, draws in sides)
    a, b = (share_draws(draws.sums(y)[:, 0], draws.rows, tasks) for _, y, draws in sides)
    found = _subtract(a, b, tasks, "false_trust")
    return _reaching_zero(found) if _tasks_that_differ(sides) < _FEWEST_TO_DIFFER else found


def _tasks_that_differ(sides: list[_Side]) -> int:
    first, second = (ratio(draws.by_group(y), draws.by_group(None)) for _, y, draws in sides)
    return int(np.count_nonzero(~np.isclose(first, second)))


def _reaching_zero(found: Difference) -> Difference:
    if found.low is None or found.high is None:
        return found
    return replace(found, low=min(found.low, 0.0), high=max(found.high, 0.0))


def _need_tasks(*clusters: Column) -> None:
    if any(cluster is None for cluster in clusters):
        raise InputError(
            "A paired difference needs each row's task on both sides.",
            "If each row is its own task, pass range(len(rows)).",
        )


def _pair(a: Observations, b: Observations, seed: int, shared_only: bool) -> list[_Side]:
    first, second = set(a.names), set(b.names)
    names = sorted(first & second if shared_only else first | second)
    if not names:
        return []
    place = {name: at for at, name in enumerate(names)}
    sides = []
    for data in (a, b):
        task = np.array([place.get(name, -1) for name in data.names])[data.task]
        kept = task >= 0
        draws = Bootstrap(task[kept], len(names), seed)
        sides.append((data.confidence[kept], data.outcome[kept], draws))
    return sides


def _subtract(a: Draws, b: Draws, tasks: int, metric: str) -> Difference:
    change = a - b
    if metric.startswith("false_trust") and np.allclose(change.lows, change.value, equal_nan=True):
        # No task told the two rates apart, but one that was not seen might.
        change = replace(change, below=unseen_share(tasks), above=unseen_share(tasks))
    least, most = RANGES[metric]
    found = change.estimate(tasks, least - most, most - least)
    first, second = (None if np.isnan(side.value) else side.value for side in (a, b))
    return Difference(found.value, found.low, found.high, first, second, tasks)
