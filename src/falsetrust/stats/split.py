"""Half of the tasks to fit on, and half to judge the fit."""

import hashlib

import numpy as np

from falsetrust.stats.columns import Bools, Column, task_labels

SPLIT_SEED = 42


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
