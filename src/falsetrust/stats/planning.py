"""How wide a study's intervals will be, before it is run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from falsetrust.stats.bootstrap import MIN_TASKS, TAIL, few_tasks_factor

# Medians over the 28 models of SecCodeBench 2.2.0, on code written from scratch.
WITHIN_TASK = 0.8
"""The correlation between whether two samples of one model and task are secure."""
BETWEEN_MODELS = 0.8
"""The correlation between two models' chances on a task."""
POWER = 0.8


@dataclass(frozen=True)
class Precision:
    """For a secure rate near a half, where it is worst. None where there will be no interval."""

    families: int
    samples: int
    half_width: float | None
    """Of the 95% interval of one model's rate."""
    detectable: float | None
    """The true difference between two models that four studies in five would show."""


def precision(samples_by_family: Sequence[int]) -> Precision:
    """From the number of one model's samples in each family of tasks.

    >>> planned = precision([4] * 100)
    >>> round(planned.half_width, 2), round(planned.detectable, 2)
    (0.09, 0.12)
    """
    sizes = np.array([size for size in samples_by_family if size], dtype=float)
    families, samples = len(sizes), int(sizes.sum())
    if families < MIN_TASKS:
        return Precision(families, samples, None, None)
    # Variances, as shares of one sample's: more samples shrink only the second.
    by_task = float(((sizes / samples) ** 2).sum())
    of_tasks, of_samples = WITHIN_TASK * by_task, (1 - WITHIN_TASK) / samples
    # The bootstrap sees this share of the variance, and the interval then widens it.
    seen = (of_tasks + of_samples) * (families - 1) / families
    size = min(1 / (seen * few_tasks_factor(families) ** 2), samples)
    half_width = 0.5 - scipy.special.betaincinv(size / 2, size / 2 + 1, TAIL)
    # What two models have in common on a task cancels in their paired difference. But a gain of
    # d comes in whole tasks, a share 2d of them, and that adds to the variance.
    alike = (of_tasks * (1 - BETWEEN_MODELS) + of_samples) / 2
    solved = (by_task + of_tasks + of_samples) / 4
    errors = scipy.special.stdtrit(families - 1, [1 - TAIL, POWER]).sum()
    # d = errors * sqrt((1 - 2d) * alike + 2d * solved - d**2 * by_task)
    detectable = np.roots([errors**-2 + by_task, 2 * (alike - solved), -alike]).max()
    return Precision(families, samples, float(half_width), float(detectable))
