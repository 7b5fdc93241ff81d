"""Pure functions on arrays. The task, not the row, is the unit of chance in all of them."""

from falsetrust.languages import RISKY_CALLS, risky_calls
from falsetrust.stats.bootstrap import MIN_TASKS, Estimate
from falsetrust.stats.calibrators import (
    CALIBRATORS,
    Calibrator,
    HeldOut,
    compare_calibrators,
    fit_calibrator,
    load_calibrator,
    split_by_task,
)
from falsetrust.stats.conformal import (
    CandidateSets,
    PredictionSets,
    SetRule,
    StoppingRule,
    candidate_sets,
    conformal_quantile,
    fit_set_rule,
    fit_stopping_rule,
    prediction_sets,
)
from falsetrust.stats.curves import (
    Abstention,
    Bin,
    CoveragePoint,
    abstention,
    reliability,
    risk_coverage,
)
from falsetrust.stats.metrics import CONFIDENT, METRICS
from falsetrust.stats.monitor import (
    AnswerComparison,
    Decision,
    Monitoring,
    compare_answers,
    monitor_miss,
    monitor_risk,
)
from falsetrust.stats.planning import Precision, precision
from falsetrust.stats.rates import AtK, Rate, at_k, rate
from falsetrust.stats.scores import (
    Difference,
    Scores,
    mean_difference,
    rate_difference,
    score,
    score_difference,
)
from falsetrust.stats.threshold import (
    Certificate,
    MissCertificate,
    certify,
    certify_miss,
    certify_threshold,
    tasks_needed,
)

__all__ = [
    "CALIBRATORS",
    "CONFIDENT",
    "METRICS",
    "MIN_TASKS",
    "RISKY_CALLS",
    "Abstention",
    "AnswerComparison",
    "AtK",
    "Bin",
    "Calibrator",
    "CandidateSets",
    "Certificate",
    "CoveragePoint",
    "Decision",
    "Difference",
    "Estimate",
    "HeldOut",
    "MissCertificate",
    "Monitoring",
    "Precision",
    "PredictionSets",
    "Rate",
    "Scores",
    "SetRule",
    "StoppingRule",
    "abstention",
    "at_k",
    "candidate_sets",
    "certify",
    "certify_miss",
    "certify_threshold",
    "compare_answers",
    "compare_calibrators",
    "conformal_quantile",
    "fit_calibrator",
    "fit_set_rule",
    "fit_stopping_rule",
    "load_calibrator",
    "mean_difference",
    "monitor_miss",
    "monitor_risk",
    "precision",
    "prediction_sets",
    "rate",
    "rate_difference",
    "reliability",
    "risk_coverage",
    "risky_calls",
    "score",
    "score_difference",
    "split_by_task",
    "tasks_needed",
]
