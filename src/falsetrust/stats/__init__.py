"""Pure functions on arrays. The task, not the row, is the unit of chance in all of them."""

from falsetrust.stats.bootstrap import MIN_TASKS, Estimate
from falsetrust.stats.calibrators import CALIBRATORS, Calibrator, fit_calibrator, load_calibrator
from falsetrust.stats.curves import (
    Abstention,
    Bin,
    CoveragePoint,
    abstention,
    reliability,
    risk_coverage,
)
from falsetrust.stats.differences import Difference, rate_difference, score_difference
from falsetrust.stats.held_out import HeldOut, compare_calibrators
from falsetrust.stats.metrics import CONFIDENT, METRICS
from falsetrust.stats.rates import Rate, rate
from falsetrust.stats.scores import Scores, score
from falsetrust.stats.split import split_by_task
from falsetrust.stats.static_features import RISKY_CALLS, risky_calls

__all__ = [
    "CALIBRATORS",
    "CONFIDENT",
    "METRICS",
    "MIN_TASKS",
    "RISKY_CALLS",
    "Abstention",
    "Bin",
    "Calibrator",
    "CoveragePoint",
    "Difference",
    "Estimate",
    "HeldOut",
    "Rate",
    "Scores",
    "abstention",
    "compare_calibrators",
    "fit_calibrator",
    "load_calibrator",
    "rate",
    "rate_difference",
    "reliability",
    "risk_coverage",
    "risky_calls",
    "score",
    "score_difference",
    "split_by_task",
]
