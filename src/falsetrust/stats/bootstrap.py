"""Intervals from draws of whole tasks.

Rows are summed by task once. A draw is then a vector of weights, and all 2,000 draws of any
sum are one matrix product.
"""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import import_module

import numpy as np
import scipy
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from falsetrust.stats.columns import Floats, Ints

DRAWS = 2000
TAIL = 0.025
MIN_TASKS = 10
# More tasks than this are pooled at random, which keeps the variance of every sum.
MAX_GROUPS = 2000
_SHUFFLES = 20
_CELLS_AT_ONCE = 32
_FEW_GROUPS = 128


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
        if math.isnan(self.value):
            return Estimate(None)
        value = float(min(max(self.value, least), most))
        if tasks < MIN_TASKS or np.count_nonzero(np.isnan(self.lows)) / len(self.lows) > TAIL:
            return Estimate(value)
        tail = _expanded_tail(tasks)
        low = min(quantile(self.lows, tail), value - self.below)
        high = max(quantile(self.highs, 1 - tail), value + self.above)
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
        place = self._group if cells == 1 else self._group * cells + cell
        sums = np.bincount(place, values, self.groups * cells)
        return sums.reshape(self.groups, cells).astype(float, copy=False)

    def draw(self, by_group: Floats) -> Floats:
        """Totals in the data (row 0) and in each draw (the other rows)."""
        if self.tasks < MIN_TASKS:
            # There will be no interval, so the data stands in for the draws.
            return np.tile(by_group.sum(axis=0), (2, 1))
        # Each cell's draws lie together, which makes sums over the cells several times as quick.
        totals = np.empty((by_group.shape[1], 1 + DRAWS)).T
        if self.groups <= _FEW_GROUPS:
            np.matmul(by_group.T, self.weights, out=totals.T)
        else:
            weights, orders = _weights(self.groups, self.seed)
            for first in range(0, by_group.shape[1], _CELLS_AT_ONCE):
                cells = slice(first, first + _CELLS_AT_ONCE)
                shuffled = by_group[:, cells].take(orders, axis=0).reshape(self.groups, -1)
                totals[1:, cells] = (weights @ shuffled).reshape(DRAWS, -1)
        totals[0] = by_group.sum(axis=0)
        return totals

    def sums(self, values: Floats | None, cell: Ints | int = 0, cells: int = 1) -> Floats:
        return self.draw(self.by_group(values, cell, cells))

    @cached_property
    def rows(self) -> Floats:
        return self.sums(None)[:, 0]

    def mean(self, values: Floats) -> Floats:
        return self.means(self.by_group(values))[:, 0]

    def means(self, by_group: Floats) -> Floats:
        """The totals of `draw`, each over the rows of its draw."""
        totals = self.draw(by_group)
        totals /= self._divisors
        return totals

    @cached_property
    def weights(self) -> Floats:
        """How often each group is in the data (column 0) and in each draw."""
        if self.tasks >= MIN_TASKS and self.groups <= _FEW_GROUPS:
            return _counts(self.groups, self.seed).astype(float)
        return self.draw(np.eye(self.groups)).T

    @cached_property
    def _divisors(self) -> Floats:
        return np.where(self.rows > 0, self.rows, np.nan)[:, None]

    def tasks_with(self, values: Floats) -> int:
        return int(np.count_nonzero(np.bincount(self.task, values)))


@lru_cache(maxsize=8)
def _weights(groups: int, seed: int) -> tuple[Floats, Ints]:
    """Random numbers are the main cost, so each vector is used under several shuffles.

    A shuffled multinomial vector is again a multinomial draw, uncorrelated with the first.
    """
    rng = np.random.default_rng(seed)
    shuffles = 1 if groups <= 30 else _SHUFFLES
    vectors = DRAWS // shuffles
    picks = rng.integers(groups, size=(vectors, groups))
    picks += np.arange(vectors)[:, None] * groups
    weights = np.bincount(picks.ravel(), minlength=picks.size).reshape(vectors, groups)
    orders = np.column_stack([rng.permutation(groups) for _ in range(shuffles)])
    return weights.astype(float), orders


@lru_cache(maxsize=_FEW_GROUPS)
def _counts(groups: int, seed: int) -> NDArray[np.uint8]:
    """How often each group is in the data (column 0) and in each draw of `_weights`."""
    weights, orders = _weights(groups, seed)
    drawn = weights[:, orders.argsort(axis=0)].transpose(1, 0, 2).reshape(groups, DRAWS)
    return np.column_stack([np.ones(groups), drawn]).astype(np.uint8, order="C")


def one_thread() -> AbstractContextManager[object]:
    """For thousands of small matrix products, on which BLAS threads only spin."""
    # Once glibc has freed a block this large, it keeps smaller ones for use again. Otherwise each
    # array of draws is new memory from the system, which takes a tenth of the time.
    np.empty(2**22, np.uint8)
    import_module("scipy.special")  # SciPy has a BLAS of its own, and only one in use is limited.
    limit: AbstractContextManager[object] = threadpool_limits(1)
    return limit


def ratio(top: Floats, bottom: Floats) -> Floats:
    """`top / bottom`, and NaN where that is undefined."""
    result: Floats = top / np.where(bottom > 0, bottom, np.nan)
    return result


def quantile(draws: Floats, share: float) -> float:
    """Of the draws that are defined. Several times as quick as NumPy's on so few."""
    ordered = np.sort(draws)  # NaN comes last.
    last = int(ordered.searchsorted(np.nan)) - 1
    at, part = divmod(share * last, 1)
    low, high = ordered.item(int(at)), ordered.item(min(int(at) + 1, last))
    return low + (high - low) * part


def unseen_share(tasks: int) -> float:
    """The exact upper bound on the share of a kind of task that was never seen in `tasks`."""
    return float(1 - TAIL ** (1 / max(tasks, 1)))


@cache
def _expanded_tail(tasks: int) -> float:
    """Hesterberg's expanded percentiles: plain ones are too narrow for few tasks."""
    return float(scipy.special.ndtr(-few_tasks_factor(tasks) * scipy.special.ndtri(1 - TAIL)))


@cache
def few_tasks_factor(tasks: int) -> float:
    """How much wider than a normal interval one from this many tasks must be."""
    student = scipy.special.stdtrit(tasks - 1, 1 - TAIL) / scipy.special.ndtri(1 - TAIL)
    return float(student * np.sqrt(tasks / (tasks - 1)))


def too_few_tasks(tasks: int) -> str | None:
    if tasks >= MIN_TASKS:
        return None
    return f"Too few tasks for an interval: {tasks}, and it takes {MIN_TASKS}."
