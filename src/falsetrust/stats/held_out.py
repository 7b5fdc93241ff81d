"""Calibrators compared on tasks that they did not see, beside the base rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from falsetrust.errors import InputError
from falsetrust.stats.calibrators import CALIBRATORS, Calibrator, fit_calibrator
from falsetrust.stats.columns import (
    Column,
    Floats,
    outcomes,
    probabilities,
    same_length,
    task_labels,
)
from falsetrust.stats.differences import Difference, score_difference
from falsetrust.stats.scores import Scores, score
from falsetrust.stats.split import split_by_task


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
    p, y = probabilities(confidence), outcomes(outcome)
    tasks = task_labels(np.arange(len(p)) if cluster is None else cluster)
    table = np.empty((len(p), 0)) if counts is None else np.asarray(counts, dtype=float)
    same_length(confidence=p, outcome=y, cluster=tasks, counts=table)
    # Every method is judged on the same rows.
    p = np.where(np.isnan(y) | np.isnan(table).any(axis=-1), np.nan, p)
    fitting = split_by_task(tasks)
    fit, held = fitting & ~np.isnan(p), ~fitting
    if not fit.any() or np.isnan(p[held]).all():
        raise InputError(
            "Too few tasks to fit a calibrator on some and judge it on others.", "Add tasks."
        )
    raw = p[held], y[held], tasks.filter(held)

    def judged(name: str, calibrator: Calibrator | None, answers: Floats) -> HeldOut:
        side = np.where(np.isnan(raw[0]), np.nan, answers), *raw[1:]
        change = score_difference(side, raw, seed, metrics=["brier"])["brier"]
        return HeldOut(name, calibrator, score(*side, seed, metrics=metrics), change)

    found = [judged("raw", None, raw[0]), judged("base_rate", None, y[fit].mean())]
    for kind in CALIBRATORS:
        if kind != "logistic" or counts is not None:
            calibrator = fit_calibrator(kind, p[fit], y[fit], table[fit])
            found.append(judged(kind, calibrator, calibrator.predict(p[held], table[held])))
    return found
