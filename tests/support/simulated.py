"""Studies whose truth is known: tasks differ, so the samples of one task are correlated."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

from falsetrust.stats import Decision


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
    answers: tuple[float, ...] = ()
    """If given, the only confidences that the model states."""

    def draw(self, tasks, rng):
        """Confidence, outcome and task of each sample."""
        sizes = rng.choice(self.sizes, tasks)
        task = np.repeat(np.arange(tasks), sizes)
        signal = rng.normal(0, self.seen, tasks)[task] + rng.normal(0, self.seen / 2, len(task))
        chance = expit(self.level + signal) * (1 - self.gap)
        confidence = chance + self.gap
        if self.answers:
            nearest = np.abs(confidence[:, None] - self.answers).argmin(axis=1)
            confidence = np.array(self.answers)[nearest]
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


@dataclass(frozen=True)
class Advisories:
    """Vulnerable changes. Those of large advisories look safer by `big_bonus` deviations."""

    sizes: tuple[int, ...] = (1,)
    alike: float = 1.0
    big_bonus: float = 0.0
    digits: int = 9

    def draw(self, advisories, rng):
        """Confidence and advisory of each change."""
        sizes = rng.choice(self.sizes, advisories)
        advisory = np.repeat(np.arange(advisories), sizes)
        shared = rng.normal(self.big_bonus * sizes / max(self.sizes), self.alike**0.5)
        score = shared[advisory] + rng.normal(0, (1 - self.alike) ** 0.5, len(advisory))
        return ndtr(score - 1).round(self.digits), advisory

    def miss_rates(self, thresholds):
        """The true miss rate at each threshold: by advisory, and by change."""
        confidence, advisory = self.draw(100_000, np.random.default_rng(2**32))
        order = np.argsort(confidence)
        below = np.searchsorted(confidence[order], [2 if t is None else t for t in thresholds])
        weights = np.append(0, np.cumsum(1 / np.bincount(advisory)[advisory][order]))
        return 1 - weights[below] / weights[-1], 1 - below / len(order)


def gate_log(clusters, flawed, accepted, rng, audit_rates=(0.2,), fixes=0.0, sizes=(1,)):
    """A gate's decisions, cluster by cluster. A cluster's changes are wholly alike.

    A cluster is `flawed` with that chance, and then `accepted` with that one; sound ones always
    are. A later fix finds the share `fixes` of the flaws that no review saw.
    """
    log = []
    for number, size in enumerate(rng.choice(sizes, clusters)):
        is_flawed, passes, fixed = (rng.random(3) < (flawed, accepted, fixes)).tolist()
        passes, rate = passes or not is_flawed, audit_rates[number * len(audit_rates) // clusters]
        cluster = []
        for audited in (passes & (rng.random(size) < rate)).tolist():
            reviewed = audited or not passes
            found, later = is_flawed if reviewed else None, is_flawed and fixed and not reviewed
            cluster.append(Decision(passes, rate, audited, found, later, str(number)))
        log.append(cluster)
    return log


def statuses(monitor, log, looks):
    """Every status that the monitor shows, at evenly spaced looks."""
    ends = np.linspace(0, len(log), looks + 1).astype(int)[1:]
    return {monitor([one for cluster in log[:end] for one in cluster]).status for end in ends}
