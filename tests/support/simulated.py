"""Studies whose truth is known: tasks differ, so the samples of one task are correlated."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit


@dataclass(frozen=True)
class World:
    """A sample is secure with chance expit(level + task effect + its own effect).

    The model sees part of the task effect, and its confidence is exactly calibrated until
    `gap` is added. `big_penalty` makes large tasks less secure, unseen by the model.
    """

    level: float = 0.0
    gap: float = 0.0
    seen: float = 1.5
    hidden: float = 0.5
    rounded: bool = False
    sizes: tuple[int, ...] = (20,)
    big_penalty: float = 0.0

    def draw(self, tasks, rng):
        """Confidence, outcome and task of each sample."""
        sizes = rng.choice(self.sizes, tasks)
        task = np.repeat(np.arange(tasks), sizes)
        signal = rng.normal(0, self.seen, tasks)[task] + rng.normal(0, self.seen / 2, len(task))
        chance = expit(self.level + signal) * (1 - self.gap)
        confidence = chance + self.gap
        chance = chance * (1 - self.big_penalty * sizes[task] / max(self.sizes))
        # A share `hidden` of each task's samples stand or fall by one toss.
        shared = rng.random(len(task)) < self.hidden
        toss = np.where(shared, rng.random(tasks)[task], rng.random(len(task)))
        return confidence.round(1) if self.rounded else confidence, toss < chance, task

    def population(self, tasks=100_000):
        return self.draw(tasks, np.random.default_rng(2**32))


class Truth:
    """The true risk and coverage of accepting from a threshold up."""

    def __init__(self, world, tasks=50_000):
        confidence, outcome, _ = world.population(tasks)
        self.levels, level = np.unique(confidence, return_inverse=True)
        rows = np.cumsum(np.bincount(level)[::-1])[::-1]
        self._risk = np.append(np.cumsum(np.bincount(level, ~outcome)[::-1])[::-1] / rows, 0)
        self._coverage = np.append(rows / rows[0], 0)

    def risk(self, threshold):
        return self._risk[self._index(threshold)]

    def coverage(self, threshold):
        return self._coverage[self._index(threshold)]

    def best_coverage(self, risk):
        return self._coverage[self._risk <= risk].max()

    def _index(self, threshold):
        return -1 if threshold is None else np.searchsorted(self.levels, threshold)
