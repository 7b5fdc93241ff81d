"""Conformal Language Modeling: when to stop sampling, so that the set holds a secure solution."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from falsetrust.stats.columns import Column, Floats, Observations, observe, probabilities
from falsetrust.stats.conformal import conformal_quantile
from falsetrust.stats.rates import Rate, rate
from falsetrust.stats.split import halves

# Confidences are added up as whole millionths, so that equal sums compare equal.
_UNIT = 1_000_000


@dataclass(frozen=True)
class StoppingRule:
    """Sample until the confidences add up to more than `budget`, or the samples run out.

    `lowest_alpha` is the least that the `tasks` could support. Where `alpha` is below it, the
    budget is infinite, and even every sample together does not keep the promise.
    """

    alpha: float
    budget: float
    tasks: int
    lowest_alpha: float

    @property
    def reachable(self) -> bool:
        return math.isfinite(self.budget)

    def set_size(self, confidence: Column) -> int:
        """How many of one task's samples, in the order drawn, make up its set."""
        units = _units(probabilities(confidence))
        return int(((np.cumsum(units) - units) / _UNIT <= self.budget).sum())


@dataclass(frozen=True)
class CandidateSets:
    """On held-out tasks: the share whose set held a secure sample, and tasks by size of set."""

    rule: StoppingRule
    coverage: Rate
    sizes: dict[int, int]
    mean_size: float


def fit_stopping_rule(
    confidence: Column, outcome: Column, cluster: Column, alpha: float = 0.1
) -> StoppingRule:
    """A new task's set holds a secure sample with probability 1 - alpha.

    Each task's rows must be in the order drawn. One with no confidence adds nothing to the sum.

    >>> rule = fit_stopping_rule([0.5] * 6, [1, 0, 0, 1, 0, 0], list("aabbcc"), alpha=0.5)
    >>> rule.budget, rule.lowest_alpha, rule.set_size([0.9, 0.9]), rule.set_size([0.2] * 9)
    (0.5, 0.5, 1, 3)
    """
    data, spent = _spent_before(confidence, outcome, cluster)
    needed = np.full(data.tasks, math.inf)
    np.minimum.at(needed, data.task, np.where(data.outcome == 1, spent, math.inf))
    lowest_alpha = (int(np.isinf(needed).sum()) + 1) / (data.tasks + 1)
    return StoppingRule(alpha, conformal_quantile(needed, alpha), data.tasks, lowest_alpha)


def candidate_sets(
    confidence: Column, outcome: Column, cluster: Column, alpha: float = 0.1
) -> CandidateSets:
    """Fit the rule on half of the tasks, and show what it does on the rest."""
    fitting, held = halves(np.nan_to_num(probabilities(confidence)), outcome, cluster)
    rule = fit_stopping_rule(*fitting, alpha)
    data, spent = _spent_before(*held)
    kept = spent <= rule.budget
    sizes = np.bincount(data.task, kept).astype(int)
    covered = np.bincount(data.task, kept * data.outcome) > 0
    by_size = dict(sorted(Counter(sizes.tolist()).items()))
    return CandidateSets(rule, rate(covered), by_size, float(sizes.mean()))


def _units(confidence: Floats) -> Floats:
    return np.rint(np.nan_to_num(confidence) * _UNIT)


def _spent_before(
    confidence: Column, outcome: Column, cluster: Column
) -> tuple[Observations, Floats]:
    """The rows, and for each the sum of the confidences of its task's earlier rows."""
    data = observe(np.nan_to_num(probabilities(confidence)), outcome, cluster)
    order = np.argsort(data.task, kind="stable")
    units, task = _units(data.confidence)[order], data.task[order]
    before = np.cumsum(units) - units
    spent = np.empty(len(order))
    spent[order] = (before - before[np.searchsorted(task, task)]) / _UNIT
    return data, spent
