"""Half of the tasks to fit on, and calibrators compared on the half that they did not see."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from falsetrust.errors import InputError
from falsetrust.stats.calibrators import CALIBRATORS, Calibrator, fit_calibrator
from falsetrust.stats.columns import (
    Bools,
    Column,
    Floats,
    observe,
    outcomes,
    probabilities,
    same_length,
    task_labels,
)
from falsetrust.stats.scores import Difference, Scores, score, score_difference

SPLIT_SEED = 42
FOLDS = 5
Rows: TypeAlias = tuple[Floats, Floats, pl.Series]


def split_by_task(cluster: Column, seed: int = SPLIT_SEED) -> Bools:
    """True for the rows of the fitting half. An odd task out, or a row with none, is held out.

    Tasks are ordered by a hash of their names, so the split depends on neither row order nor
    library versions, and adding a task moves at most one other.

    >>> int(split_by_task(["a", "a", "b", "b", "c", "c", "d", "d"]).sum())
    4
    """
    labels = task_labels(cluster)
    names = _shuffled(labels, seed)
    return labels.is_in(names[: len(names) // 2].implode()).fill_null(False).to_numpy()


def folds_by_task(cluster: Column, seed: int = SPLIT_SEED) -> np.typing.NDArray[np.int64]:
    """Each row's fold, from 0 to FOLDS - 1. Only the names of the tasks have a say.

    >>> sorted(folds_by_task(["a", "a", "b"]).tolist())[::2]
    [0, 1]
    """
    labels = task_labels(cluster)
    names = _shuffled(labels, seed)
    return labels.replace_strict(names, np.arange(len(names)) % FOLDS).to_numpy()


def _shuffled(labels: pl.Series, seed: int) -> pl.Series:
    names = labels.drop_nulls().unique()
    keys = [hashlib.sha256(f"{seed}:{name}".encode()).digest() for name in names]
    return names.gather(np.argsort(np.array(keys, dtype="S32")))


def halves(confidence: Column, outcome: Column, cluster: Column) -> tuple[Rows, Rows]:
    """(confidence, outcome, cluster) to fit on, and held out. Each half has a complete row."""
    p, y = probabilities(confidence), outcomes(outcome)
    tasks = task_labels(np.arange(len(p)) if cluster is None else cluster)
    same_length(confidence=p, outcome=y, cluster=tasks)
    fitting = split_by_task(tasks)
    complete = ~np.isnan(p + y) & tasks.is_not_null().to_numpy()
    if not (complete[fitting].any() and complete[~fitting].any()):
        raise InputError("Too few tasks to fit on some and judge the fit on others.", "Add tasks.")
    first, second = ((p[rows], y[rows], tasks.filter(rows)) for rows in (fitting, ~fitting))
    return first, second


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
