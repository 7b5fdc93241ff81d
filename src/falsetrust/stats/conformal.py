"""Conformal prediction, with tasks as the exchangeable units: sets of verdicts, and of samples."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from falsetrust.errors import InputError
from falsetrust.stats.calibrators import halves
from falsetrust.stats.columns import (
    Bools,
    Column,
    Floats,
    Observations,
    check_share,
    numbers,
    observe,
    probabilities,
)
from falsetrust.stats.rates import Rate, rate


def conformal_quantile(scores: Column, alpha: float) -> float:
    """The ceil((n + 1)(1 - alpha))-th smallest score, or infinity if there are fewer.

    >>> conformal_quantile(range(1, 10), 0.1), conformal_quantile(range(1, 9), 0.1)
    (9.0, inf)
    """
    values = numbers(scores, "scores")
    if np.isnan(values).any():
        raise InputError(
            f"`scores` is missing at index {np.isnan(values).argmax()}.",
            "Give infinity for a case that nothing covers, or leave it out.",
        )
    rank = max(math.ceil(_rank(len(values), alpha)), 1)
    return float(np.sort(values)[rank - 1]) if rank <= len(values) else math.inf


@dataclass(frozen=True)
class SetRule:
    """A label is in a row's set if the probability given to the other is at most `quantile`."""

    alpha: float
    quantile: float

    def predict(self, confidence: Column) -> tuple[Bools, Bools]:
        """Whether each set holds "secure", and "not secure". With no confidence it holds both."""
        p = probabilities(confidence)
        return ~(1 - p > self.quantile), ~(p > self.quantile)


@dataclass(frozen=True)
class PredictionSets:
    """On held-out tasks: how often the set held the truth, and the share of each kind of set."""

    rule: SetRule
    calibration_tasks: int
    coverage: Rate
    only_secure: float
    only_not_secure: float
    both: float
    empty: float


def fit_set_rule(
    confidence: Column, outcome: Column, cluster: Column = None, alpha: float = 0.1
) -> SetRule:
    """Sets that hold the truth for a random row of a new task with probability 1 - alpha.

    Each task has weight 1, shared among its rows: hierarchical conformal prediction.

    >>> fit_set_rule([0.75, 0.5, 0.25], [1, 1, 0], alpha=0.5)  # the 2nd of 0.25, 0.25, 0.5
    SetRule(alpha=0.5, quantile=0.25)
    """
    data = observe(confidence, outcome, cluster)
    scores: Floats = np.where(data.outcome == 1, 1 - data.confidence, data.confidence)
    order = np.argsort(scores)
    weight = np.cumsum(1 / np.bincount(data.task)[data.task[order]])
    # The margin only absorbs the rounding of that sum.
    index = np.searchsorted(weight, float(_rank(data.tasks, alpha)) * (1 - 1e-11))
    return SetRule(alpha, float(np.append(scores[order], math.inf)[index]))


def prediction_sets(
    confidence: Column, outcome: Column, cluster: Column = None, alpha: float = 0.1, seed: int = 0
) -> PredictionSets:
    """Fit the rule on half of the tasks, and show what it does on the rest."""
    fitting, held = halves(confidence, outcome, cluster)
    rule = fit_set_rule(*fitting, alpha)
    data = observe(*held)
    secure, not_secure = rule.predict(data.confidence)
    return PredictionSets(
        rule=rule,
        calibration_tasks=observe(*fitting).tasks,
        coverage=rate(np.where(data.outcome == 1, secure, not_secure), data.task, seed),
        only_secure=float((secure & ~not_secure).mean()),
        only_not_secure=float((~secure & not_secure).mean()),
        both=float((secure & not_secure).mean()),
        empty=float((~secure & ~not_secure).mean()),
    )


def _rank(n: int, alpha: float) -> Fraction:
    """In exact arithmetic, on the fraction that `alpha` stands for: 1 - 0.9 is a tenth."""
    check_share(alpha, "alpha")
    return (n + 1) * (1 - Fraction(float(alpha)).limit_denominator(10**9))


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
