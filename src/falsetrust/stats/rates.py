"""The share of rows on which something happened, with an interval by task."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from falsetrust.stats.bootstrap import (
    MIN_TASKS,
    TAIL,
    Bootstrap,
    Draws,
    Estimate,
    few_tasks_factor,
    ratio,
    unseen_share,
)
from falsetrust.stats.columns import Column, Floats, observe_events, outcomes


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


def share_draws(events: Floats, rows: Floats, tasks: int) -> Draws:
    """A share whose interval always reaches the exact bound for no events, and for all."""
    share = Draws.of(ratio(events, rows))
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
    variance = float(np.nanvar(share.lows)) * few_tasks_factor(tasks) ** 2
    size = min(value * (1 - value) / variance, rows) if variance > 1e-20 else tasks
    events = value * size
    low = special.betaincinv(events, size - events + 1, TAIL) if value > 0 else 0
    high = special.betaincinv(events + 1, size - events, 1 - TAIL) if value < 1 else 1
    return Estimate(value, float(min(low, 1 - unseen)), float(max(high, unseen)))
