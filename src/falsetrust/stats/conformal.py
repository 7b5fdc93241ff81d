"""Split conformal prediction, with tasks as the exchangeable units."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from falsetrust.errors import InputError
from falsetrust.stats.columns import (
    Bools,
    Column,
    Floats,
    check_share,
    numbers,
    observe,
    probabilities,
)
from falsetrust.stats.rates import Rate, rate
from falsetrust.stats.split import halves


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
