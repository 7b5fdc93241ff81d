"""Intervals from draws of whole tasks.

Rows are summed by task once. A draw is then a vector of weights, and all 2,000 draws of any
sum are one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from falsetrust.stats.columns import Floats, Ints

DRAWS = 2000
TAIL = 0.025
MIN_TASKS = 10
# More tasks than this are pooled at random, which keeps the variance of every sum.
MAX_GROUPS = 2000


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. What is undefined, or rests on too few tasks, is None."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def as_json(self) -> dict[str, float | None]:
        return {"value": self.value, "low": self.low, "high": self.high}


@dataclass(frozen=True)
class Draws:
    """A figure, with the draws that set each end of its interval.

    The two differ for a figure that noise biases. The interval also reaches at least `below`
    under the value and `above` over it, for kinds of task that no draw can hold.
    """

    value: float
    lows: Floats
    highs: Floats
    below: float = 0.0
    above: float = 0.0

    @classmethod
    def of(cls, figure: Floats) -> "Draws":
        """From a figure of `Bootstrap.sums`: the data's own first, then each draw's."""
        return cls(float(figure[0]), figure[1:], figure[1:])

    def __sub__(self, other: "Draws") -> "Draws":
        return Draws(
            self.value - other.value,
            self.lows - other.highs,
            self.highs - other.lows,
            max(self.below, other.above),
            max(self.above, other.below),
        )

    def estimate(self, tasks: int, least: float = -np.inf, most: float = np.inf) -> Estimate:
        if np.isnan(self.value):
            return Estimate(None)
        value = float(np.clip(self.value, least, most))
        if tasks < MIN_TASKS or np.isnan(self.lows).mean() > TAIL:
            return Estimate(value)
        # Hesterberg's expanded percentiles: plain ones are too narrow for few tasks.
        tail = special.ndtr(-few_tasks_factor(tasks) * special.ndtri(1 - TAIL))
        low = min(np.nanquantile(self.lows, tail), value - self.below)
        high = max(np.nanquantile(self.highs, 1 - tail), value + self.above)
        return Estimate(value, float(max(low, least)), float(min(high, most)))


class Bootstrap:
    """The draws for rows whose tasks are numbered from 0 to `tasks` - 1."""

    def __init__(self, task: Ints, tasks: int, seed: int) -> None:
        self.task, self.tasks, self.seed = task, tasks, seed
        self.groups = min(tasks, MAX_GROUPS)
        self._group = task
        if tasks > MAX_GROUPS:
            self._group = np.random.default_rng([seed, 1]).permutation(tasks)[task] % MAX_GROUPS

    def by_group(self, values: Floats | None, cell: Ints | int = 0, cells: int = 1) -> Floats:
        """Each group's sum of `values` (or count of rows) in each cell."""
        sums = np.bincount(self._group * cells + cell, values, self.groups * cells)
        return sums.reshape(self.groups, cells).astype(float)

    def draw(self, by_group: Floats) -> Floats:
        """Totals in the data (row 0) and in each draw (the other rows)."""
        return _weights(self.groups, self.seed) @ by_group

    def sums(self, values: Floats | None, cell: Ints | int = 0, cells: int = 1) -> Floats:
        return self.draw(self.by_group(values, cell, cells))

    @cached_property
    def rows(self) -> Floats:
        return self.sums(None)[:, 0]

    def mean(self, values: Floats) -> Floats:
        return ratio(self.sums(values)[:, 0], self.rows)

    def tasks_with(self, values: Floats) -> int:
        return int(np.count_nonzero(np.bincount(self.task, values)))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """`top / bottom`, and NaN where that is undefined."""
    result: Floats = top / np.where(bottom > 0, bottom, np.nan)
    return result


def unseen_share(tasks: int) -> float:
    """The exact upper bound on the share of a kind of task that was never seen in `tasks`."""
    return float(1 - TAIL ** (1 / max(tasks, 1)))


def few_tasks_factor(tasks: int) -> float:
    """How much wider than a normal interval one from this many tasks must be."""
    student = special.stdtrit(tasks - 1, 1 - TAIL) / special.ndtri(1 - TAIL)
    return float(student * np.sqrt(tasks / (tasks - 1)))


def too_few_tasks(tasks: int) -> str | None:
    if tasks >= MIN_TASKS:
        return None
    return f"Too few tasks for an interval: {tasks}, and it takes {MIN_TASKS}."


@lru_cache(maxsize=2)
def _weights(groups: int, seed: int) -> Floats:
    picks = np.random.default_rng(seed).integers(groups, size=(DRAWS, groups), dtype=np.uint16)
    weights = np.ones((1 + DRAWS, groups))
    for row, picked in enumerate(picks, start=1):
        weights[row] = np.bincount(picked, minlength=groups)
    return weights
