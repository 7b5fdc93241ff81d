"""Half of the tasks to fit on, and half to judge the fit."""

import hashlib
from typing import TypeAlias

import numpy as np
import polars as pl

from falsetrust.errors import InputError
from falsetrust.stats.columns import (
    Bools,
    Column,
    Floats,
    outcomes,
    probabilities,
    same_length,
    task_labels,
)

SPLIT_SEED = 42
Rows: TypeAlias = tuple[Floats, Floats, pl.Series]


def split_by_task(cluster: Column, seed: int = SPLIT_SEED) -> Bools:
    """True for the rows of the fitting half. An odd task out, or a row with none, is held out.

    Tasks are ordered by a hash of their names, so the split depends on neither row order nor
    library versions, and adding a task moves at most one other.

    >>> int(split_by_task(["a", "a", "b", "b", "c", "c", "d", "d"]).sum())
    4
    """
    labels = task_labels(cluster)
    names = labels.drop_nulls().unique()
    keys = [hashlib.sha256(f"{seed}:{name}".encode()).digest() for name in names]
    fitting = names.gather(np.argsort(np.array(keys, dtype="S32"))[: len(names) // 2])
    return labels.is_in(fitting.implode()).fill_null(False).to_numpy()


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
