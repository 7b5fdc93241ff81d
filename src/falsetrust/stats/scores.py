"""Metrics and their paired differences, each with an interval by task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from falsetrust.errors import InputError
from falsetrust.stats.bootstrap import (
    MIN_TASKS,
    Bootstrap,
    Draws,
    Estimate,
    ratio,
    too_few_tasks,
    unseen_share,
)
from falsetrust.stats.columns import Column, Floats, Observations, observe, observe_events
from falsetrust.stats.metrics import METRICS, RANGES, Metrics
from falsetrust.stats.rates import share_draws, share_estimate

_NOT_ASKED = Estimate(None)


@dataclass(frozen=True)
class Scores:
    """Figures for `n` complete rows from `clusters` tasks; `missing` rows were incomplete.

    `computed` names the metrics that were asked for. `ece_floor` is the ECE that a perfectly
    calibrated model would stay under 95% of the time on this many tasks.
    """

    n: int
    clusters: int
    missing: int
    base_rate: float
    mean_confidence: float
    computed: tuple[str, ...] = METRICS
    ece_floor: float | None = None
    ece: Estimate = _NOT_ASKED
    smooth_ece: Estimate = _NOT_ASKED
    brier: Estimate = _NOT_ASKED
    brier_skill: Estimate = _NOT_ASKED
    log_loss: Estimate = _NOT_ASKED
    gap: Estimate = _NOT_ASKED
    false_trust: Estimate = _NOT_ASKED
    false_trust_given_confident: Estimate = _NOT_ASKED
    auroc: Estimate = _NOT_ASKED
    miscalibration: Estimate = _NOT_ASKED
    discrimination: Estimate = _NOT_ASKED
    uncertainty: Estimate = _NOT_ASKED

    @property
    def metrics(self) -> dict[str, Estimate]:
        return {name: getattr(self, name) for name in self.computed}

    @property
    def note(self) -> str | None:
        """Why there are no intervals, if there are none."""
        return too_few_tasks(self.clusters)

    @property
    def ece_within_noise(self) -> bool | None:
        """Whether a perfectly calibrated model could show an ECE this large."""
        if self.ece.value is None or self.ece_floor is None:
            return None
        return self.ece.value <= self.ece_floor

    def _repr_html_(self) -> str:
        def cells(found: Estimate) -> str:
            ends = found.as_json().values()
            return "".join(f"<td>{'n/a' if end is None else f'{end:z.3f}'}</td>" for end in ends)

        rows = "".join(f"<tr><th>{name}</th>{cells(at)}</tr>" for name, at in self.metrics.items())
        return (
            f"<p>Rows: {self.n:,}. Tasks: {self.clusters:,}. Incomplete rows: {self.missing:,}. "
            f"{self.note or 'Intervals are 95%.'}</p><table><thead><tr><th></th><th>value</th>"
            f"<th>low</th><th>high</th></tr></thead><tbody>{rows}</tbody></table>"
        )

    def as_json(self) -> dict[str, Any]:
        plain = ("n", "clusters", "missing", "base_rate", "mean_confidence")
        said = ("ece_floor", "ece_within_noise", "note")
        metrics = {name: found.as_json() for name, found in self.metrics.items()}
        return {name: getattr(self, name) for name in plain + said} | {"metrics": metrics}


def score(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    seed: int = 0,
    *,
    metrics: Sequence[str] = METRICS,
) -> Scores:
    """How well `confidence` (0 to 1) foretells `outcome` (true or false).

    `cluster` names each row's task; without it, rows are taken to be independent. Incomplete
    rows are left out and counted, and no complete row is an InputError.

    >>> scores = score([0.9, 0.9, None], [True, False, True])
    >>> scores.n, scores.missing, scores.false_trust
    (2, 1, Estimate(value=0.5, low=None, high=None))
    >>> scores.note
    'Too few tasks for an interval: 2, and it takes 10.'
    """
    names = known_metrics(metrics)
    data = observe(confidence, outcome, cluster)
    p, y, draws = data.confidence, data.outcome, Bootstrap(data.task, data.tasks, seed)
    figures = Metrics(p, y, draws)
    found = {name: _estimate(figures, name) for name in names}
    floor = figures.ece_floor() if "ece" in names and data.tasks >= MIN_TASKS else None
    base_rate, mean = float(y.mean()), float(p.mean())
    return Scores(len(p), data.tasks, data.missing, base_rate, mean, names, floor, **found)


def known_metrics(names: Sequence[str]) -> tuple[str, ...]:
    asked = (names,) if isinstance(names, str) else tuple(names)
    for name in asked:
        if name not in METRICS:
            raise InputError(f"There is no metric {name!r}.", f"Choose from {', '.join(METRICS)}.")
    return asked


def _estimate(figures: Metrics, name: str) -> Estimate:
    found: Draws = getattr(figures, name)()
    if name == "false_trust":
        return share_estimate(found, figures.draws.tasks, len(figures.y))
    if name == "false_trust_given_confident":
        return share_estimate(found, figures.confident_tasks, figures.confident.sum())
    return found.estimate(figures.draws.tasks, *RANGES[name])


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
    a, b = (share_draws(draws.mean(y), tasks) for _, y, draws in sides)
    found = _subtract(a, b, tasks, "false_trust")
    if found.low is None or found.high is None or _tasks_that_differ(sides) >= _FEWEST_TO_DIFFER:
        return found
    return replace(found, low=min(found.low, 0.0), high=max(found.high, 0.0))


def mean_difference(
    first: tuple[Column, Column], second: tuple[Column, Column], seed: int = 0
) -> Difference:
    """The mean confidence of `first` minus that of `second`; each is (confidence, cluster).

    >>> mean_difference(([1, 0.5], ["a", "b"]), ([0.5, 0.5, 0], ["a", "b", "c"])).value
    0.25
    """
    _need_tasks(first[1], second[1])
    a, b = (observe(stated, np.zeros(len(stated)), task) for stated, task in (first, second))
    sides = [(p, p, draws) for p, _, draws in _pair(a, b, seed, shared_only=True)]
    if not sides:
        return Difference(None)
    one, other = (Draws.of(draws.mean(p)) for p, _, draws in sides)
    found = _subtract(one, other, sides[0][2].tasks, "brier")
    if found.low is None or found.high is None or _tasks_that_differ(sides) >= _FEWEST_TO_DIFFER:
        return found
    return replace(found, low=min(found.low, 0.0), high=max(found.high, 0.0))


def _tasks_that_differ(sides: list[_Side]) -> int:
    first, second = (ratio(draws.by_group(y), draws.by_group(None)) for _, y, draws in sides)
    return int(np.count_nonzero(~np.isclose(first, second)))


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
