"""The share of rows on which something happened, with an interval by task."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np
import polars as pl
import scipy

from falsetrust.errors import InputError
from falsetrust.stats.bootstrap import (
    MIN_TASKS,
    TAIL,
    Bootstrap,
    Draws,
    Estimate,
    few_tasks_factor,
    unseen_share,
)
from falsetrust.stats.columns import (
    Column,
    Floats,
    observe,
    observe_events,
    outcomes,
    same_length,
    task_labels,
)


@dataclass(frozen=True)
class Rate(Estimate):
    """`events` of `n` rows, from `clusters` tasks."""

    events: int = 0
    n: int = 0
    clusters: int = 0
    missing: int = 0


def rate(event: Column, cluster: Column = None, seed: int = 0) -> Rate:
    """The share of true values. Of no rows it is None, never 0.

    >>> none = rate([False] * 40, cluster=list(range(20)) * 2)
    >>> none.value, none.low, round(none.high, 3)  # 1 - 0.025 ** (1 / 20)
    (0.0, 0.0, 0.168)
    """
    happened = outcomes(event, "event")
    if np.isnan(happened).all():
        return Rate(None, missing=len(happened))
    data = observe_events(happened, cluster)
    share = Bootstrap(data.task, data.tasks, seed).mean(data.outcome)
    found = share_estimate(Draws.of(share), data.tasks, len(data.outcome))
    counts = int(data.outcome.sum()), len(data.outcome), data.tasks, data.missing
    return Rate(found.value, found.low, found.high, *counts)


@dataclass(frozen=True)
class AtK(Estimate):
    """A mean over `tasks` tasks of `clusters` families. `too_few` more had fewer than k rows."""

    tasks: int = 0
    clusters: int = 0
    too_few: int = 0


def at_k(event: Column, task: Column, k: int, family: Column = None, seed: int = 0) -> AtK:
    """The chance that at least one of k rows of a task has the event, such as pass@k.

    This is Chen et al.'s unbiased estimator: the share of all sets of k rows that hold an event.
    Each task counts once, and the interval draws whole families (by default, tasks).

    >>> round(at_k([1, 0, 0, 0], ["a"] * 4, 2).value, 9)  # 3 of the 6 pairs
    0.5
    """
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"`k` is {k!r}.", "It must be a whole number, 1 or more.")
    happened, tasks = outcomes(event, "event"), task_labels(task)
    families = tasks if family is None else task_labels(family)
    same_length(event=happened, task=tasks, family=families)
    rows = pl.DataFrame({"event": happened, "task": tasks, "family": families})
    counts = rows.fill_nan(None).drop_nulls().group_by("family", "task")
    every = counts.agg(n=pl.len(), events=pl.sum("event")).sort("family", "task")
    enough = every.filter(pl.col("n") >= k)
    if enough.is_empty():
        return AtK(None, too_few=len(every))
    chances = [1 - comb(n - int(c), k) / comb(n, k) for n, c in enough["n", "events"].iter_rows()]
    data = observe(chances, np.zeros(len(chances)), enough["family"])
    mean = Bootstrap(data.task, data.tasks, seed).mean(data.confidence)
    found = share_estimate(Draws.of(mean), data.tasks, int(enough["n"].sum()) / k)
    return AtK(
        found.value, found.low, found.high, len(enough), data.tasks, len(every) - len(enough)
    )


def share_draws(figure: Floats, tasks: int) -> Draws:
    """A share whose interval always reaches the exact bound for no events, and for all."""
    share = Draws.of(figure)
    unseen = unseen_share(tasks)
    return replace(
        share, below=max(0, share.value - (1 - unseen)), above=max(0, unseen - share.value)
    )


def share_estimate(share: Draws, tasks: int, rows: float) -> Estimate:
    """Korn and Graubard's interval: Clopper-Pearson, at the sample size that the draws imply.

    Percentiles of the draws would be too narrow where few tasks have an event. The size is
    at most `rows`: tasks that happen to agree prove no more than independent rows would.
    """
    value = share.value
    if np.isnan(value):
        return Estimate(None)
    if tasks < MIN_TASKS:
        return Estimate(value)
    unseen = unseen_share(tasks)
    variance = float(share.lows[~np.isnan(share.lows)].var()) * few_tasks_factor(tasks) ** 2
    size = min(value * (1 - value) / variance, rows) if variance > 1e-20 else tasks
    events = value * size
    low = scipy.special.betaincinv(events, size - events + 1, TAIL) if value > 0 else 0
    high = scipy.special.betaincinv(events + 1, size - events, 1 - TAIL) if value < 1 else 1
    return Estimate(value, float(min(low, 1 - unseen)), float(max(high, unseen)))
