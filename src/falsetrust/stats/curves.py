"""Figures along the scale of confidence: reliability, risk against coverage, abstention."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from falsetrust.errors import InputError
from falsetrust.stats.bootstrap import Bootstrap, Draws, Estimate, ratio
from falsetrust.stats.columns import ROUNDING, Column, Floats, Observations, observe, probabilities
from falsetrust.stats.metrics import BINS, bin_of
from falsetrust.stats.rates import share_estimate


@dataclass(frozen=True)
class Bin:
    """Rows with confidence from `lower` up to `upper`: their mean, and how many came true."""

    lower: float
    upper: float
    n: int
    clusters: int
    confidence: float
    observed: Estimate


@dataclass(frozen=True)
class CoveragePoint:
    """Accepting from `threshold` up takes `n` rows, `coverage` of all; `risk` of them are wrong."""

    threshold: float
    n: int
    clusters: int
    coverage: float
    risk: Estimate


@dataclass(frozen=True)
class Abstention:
    """Answering only from `threshold` t up. `score` is the mean over all rows of 1 for a right
    answer, -t / (1 - t) for a wrong one and 0 for none."""

    threshold: float
    n: int
    coverage: Estimate
    accuracy: Estimate
    score: Estimate


def reliability(
    confidence: Column, outcome: Column, cluster: Column = None, seed: int = 0
) -> list[Bin]:
    """The ECE's bins that hold a row. A bin with too few tasks has no band.

    >>> [(b.lower, b.n, b.observed.value) for b in reliability([0.3, 0.3, 1], [1, 0, 1])]
    [(0.3, 2, 0.5), (0.9, 1, 1.0)]
    """
    data = observe(confidence, outcome, cluster)
    draws, bins = Bootstrap(data.task, data.tasks, seed), bin_of(data.confidence)
    rows = draws.sums(None, bins, BINS)
    observed = ratio(draws.sums(data.outcome, bins, BINS), rows)
    found = []
    for index in np.flatnonzero(rows[0]).tolist():
        inside = np.flatnonzero(bins == index)
        tasks = int(np.count_nonzero(np.bincount(data.task[inside])))
        band = share_estimate(Draws.of(observed[:, index]), tasks, rows[0, index])
        stated = float(data.confidence[inside].mean())
        found.append(Bin(index / BINS, (index + 1) / BINS, len(inside), tasks, stated, band))
    return found


def risk_coverage(
    confidence: Column, outcome: Column, cluster: Column = None, seed: int = 0, *, points: int = 50
) -> list[CoveragePoint]:
    """At most `points` thresholds, from the strictest. Tied rows are accepted together.

    >>> [(c.coverage, c.risk.value) for c in risk_coverage([0.9, 0.9, 0.5, 0.5], [1, 1, 1, 0])]
    [(0.5, 0.0), (1.0, 0.25)]
    """
    data = observe(confidence, outcome, cluster)
    thresholds = np.unique(data.confidence)
    if len(thresholds) > points:
        quantiles = np.quantile(data.confidence, np.arange(points) / points, method="higher")
        # Where most rows tie at the lowest value, every quantile may be that one.
        spread = np.unique(quantiles)
        thresholds = spread if len(spread) > 1 else thresholds[:2]
    rows, right, tasks = _accepted(data, Bootstrap(data.task, data.tasks, seed), thresholds)
    risk = ratio(rows - right, rows)
    return [
        CoveragePoint(
            float(thresholds[at]),
            int(rows[0, at]),
            tasks[at],
            float(rows[0, at] / len(data.outcome)),
            share_estimate(Draws.of(risk[:, at]), tasks[at], rows[0, at]),
        )
        for at in reversed(range(len(thresholds)))
    ]


def abstention(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    seed: int = 0,
    *,
    thresholds: Sequence[float] = (0, 0.5, 0.75, 0.8, 0.9, 0.95),
) -> list[Abstention]:
    """Accuracy, coverage and Kalai et al.'s score at each threshold, from the lowest.

    >>> (at,) = abstention([0.9, 0.8, 0.8, 0.1], [1, 1, 0, 0], thresholds=[0.75])
    >>> at.coverage.value, at.score.value  # (1 + 1 - 3 + 0) / 4
    (0.75, -0.25)
    """
    levels = np.unique(probabilities(thresholds, "thresholds"))
    if not (levels < 1).all():
        raise InputError("A threshold of 1 has no finite penalty.", "Give thresholds below 1.")
    data = observe(confidence, outcome, cluster)
    draws = Bootstrap(data.task, data.tasks, seed)
    rows, right, tasks = _accepted(data, draws, levels - ROUNDING)
    penalty = levels / (1 - levels)
    earned = (right - penalty * (rows - right)) / draws.rows[:, None]
    return [
        Abstention(
            float(level),
            int(rows[0, at]),
            share_estimate(Draws.of(rows[:, at] / draws.rows), data.tasks, draws.rows[0]),
            share_estimate(Draws.of(ratio(right[:, at], rows[:, at])), tasks[at], rows[0, at]),
            Draws.of(earned[:, at]).estimate(data.tasks),
        )
        for at, level in enumerate(levels)
    ]


def _accepted(
    data: Observations, draws: Bootstrap, thresholds: Floats
) -> tuple[Floats, Floats, list[int]]:
    """Draws of the rows and the right rows that reach each ascending threshold, and the tasks."""
    passed = np.searchsorted(thresholds, data.confidence, side="right")
    cells = len(thresholds) + 1

    def from_the_top(values: Floats | None) -> Floats:
        return np.cumsum(draws.sums(values, passed, cells)[:, :0:-1], axis=1)[:, ::-1]

    best = np.zeros(data.tasks, dtype=np.int64)
    np.maximum.at(best, data.task, passed)
    tasks = np.cumsum(np.bincount(best, minlength=cells)[:0:-1])[::-1]
    return from_the_top(None), from_the_top(data.outcome), tasks.tolist()
