"""Calibrators compared on tasks that they did not see, beside the base rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from falsetrust.stats.calibrators import CALIBRATORS, Calibrator, fit_calibrator
from falsetrust.stats.columns import (
    Column,
    Floats,
    observe,
    probabilities,
    same_length,
)
from falsetrust.stats.differences import Difference, score_difference
from falsetrust.stats.scores import Scores, score
from falsetrust.stats.split import halves, split_by_task


@dataclass(frozen=True)
class HeldOut:
    """`brier_change` is the Brier score minus that of the raw confidence: below 0 is better."""

    name: str
    calibrator: Calibrator | None
    scores: Scores
    brier_change: Difference


def compare_calibrators(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    counts: Column = None,
    seed: int = 0,
    *,
    metrics: Sequence[str] = ("ece", "brier", "brier_skill", "log_loss", "false_trust", "auroc"),
) -> list[HeldOut]:
    """`raw`, `base_rate` and each calibrator: fitted on half of the tasks, scored on the rest.

    `logistic` is there only where `counts` (rows by counts of risky calls) is given.
    """
    p = probabilities(confidence)
    tasks = np.arange(len(p)) if cluster is None else cluster
    table = np.empty((len(p), 0)) if counts is None else np.asarray(counts, dtype=float)
    same_length(confidence=p, counts=table)
    # Every method is judged on the same rows.
    (fit_p, fit_y, _), raw = halves(
        np.where(np.isnan(table).any(axis=-1), np.nan, p), outcome, tasks
    )
    fitting = split_by_task(tasks)

    def judged(name: str, calibrator: Calibrator | None, answers: Floats) -> HeldOut:
        side = np.where(np.isnan(raw[0]), np.nan, answers), *raw[1:]
        change = score_difference(side, raw, seed, metrics=["brier"])["brier"]
        return HeldOut(name, calibrator, score(*side, seed, metrics=metrics), change)

    found = [
        judged("raw", None, raw[0]),
        judged("base_rate", None, observe(fit_p, fit_y).outcome.mean()),
    ]
    for kind in CALIBRATORS:
        if kind != "logistic" or counts is not None:
            calibrator = fit_calibrator(kind, fit_p, fit_y, table[fitting])
            found.append(judged(kind, calibrator, calibrator.predict(raw[0], table[~fitting])))
    return found
