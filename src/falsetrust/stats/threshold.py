"""A confidence threshold above which, with probability 1 - delta, at most `risk` is wrong.

Learn-then-Test with an exact binomial test on at most one random row of each task, from a strict
threshold down to the first that fails. docs/statistics.md gives the argument.
"""

import math
import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import special

from falsetrust.stats.columns import Column, Floats, Observations, check_share, observe

_PARTS = (0.9, 0.05, 0.05)
_RISKS = [percent / 100 for percent in range(1, 100)]
_MORE_TASKS = sorted({math.ceil(more) for more in np.geomspace(1, 100_000, 500)})


@dataclass(frozen=True)
class Certificate:
    """The outcome of certifying on `clusters` tasks. Accept a row if confidence >= `threshold`.

    The evidence is the test at the threshold, or the first test if none passed: `errors` of
    `tested` independent rows were wrong. With no threshold, `lowest_risk` is the lowest that these
    tasks would certify, and `more_tasks` is about how many more would certify `risk`; each is None
    if there is no such number.
    """

    threshold: float | None
    risk: float
    delta: float
    n: int
    clusters: int
    missing: int
    accepted: int
    accepted_errors: int
    tested: int
    errors: int
    p_value: float
    lowest_risk: float | None = None
    more_tasks: int | None = None

    @property
    def coverage(self) -> float:
        """The share of all `n` rows that the threshold accepts."""
        return self.accepted / self.n


def certify_threshold(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    risk: float = 0.1,
    delta: float = 0.1,
) -> float | None:
    """The lowest confidence that can be accepted at this risk, or None if there is none.

    >>> certify_threshold([0.9] * 22, [True] * 22)  # 0.9 ** 22 is below 0.1
    0.9
    >>> certify_threshold([0.9] * 22, [True] * 22, cluster=["one task"] * 22) is None
    True
    """
    return certify(confidence, outcome, cluster, risk, delta).threshold


def certify(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    risk: float = 0.1,
    delta: float = 0.1,
    seed: int = 0,
    *,
    pilot: tuple[Column, Column, Column] | None = None,
) -> Certificate:
    """`certify_threshold`, with its evidence and what to do if there is no threshold.

    `pilot` is (confidence, outcome, cluster) of other tasks, such as those that the calibrator was
    fitted on. It only chooses where the tests start, so an overfitted one cannot break the promise.

    >>> certify([0.9] * 15, [True] * 15).more_tasks
    7
    >>> certify([0.9] * 15, [True] * 15).lowest_risk  # 0.85 ** 15 is below 0.1
    0.15
    """
    check_share(risk, "risk")
    check_share(delta, "delta")
    data = observe(confidence, outcome, cluster)
    plan = _Plan(data, None if pilot is None else observe(*pilot), delta, seed)
    starts, levels = plan.starts(risk), plan.picked.levels
    candidates = np.union1d(list(starts), levels[levels < max(starts)])[::-1]
    tested, errors = plan.picked.at(candidates)
    p_values = _p_value(tested, errors, risk)
    passed = _last_passed(candidates, p_values, starts)
    last = passed or 0
    threshold = None if passed is None else float(candidates[passed])
    accepted = data.confidence >= (math.inf if threshold is None else threshold)
    return Certificate(
        threshold=threshold,
        risk=risk,
        delta=delta,
        n=len(data.outcome),
        clusters=data.tasks,
        missing=data.missing,
        accepted=int(accepted.sum()),
        accepted_errors=int((1 - data.outcome)[accepted].sum()),
        tested=int(tested[last]),
        errors=int(errors[last]),
        p_value=float(p_values[last]),
        lowest_risk=plan.lowest_risk(risk) if passed is None else None,
        more_tasks=plan.more_tasks(risk) if passed is None else None,
    )


def tasks_needed(risk: float, delta: float) -> int:
    """The fewest accepted tasks that can certify a risk, if none of them is wrong.

    >>> tasks_needed(0.1, 0.1)
    22
    """
    return math.ceil(math.log(delta) / math.log1p(-risk))


class _Tally:
    """How many rows, and how many wrong ones, reach a threshold. Each row counts `weight`."""

    def __init__(self, confidence: Floats, outcome: Floats, weight: float = 1) -> None:
        self.levels, level = np.unique(confidence, return_inverse=True)
        self._rows, self._errors = (
            np.append(np.cumsum(np.bincount(level, values)[::-1])[::-1], 0) * weight
            for values in (np.ones(len(level)), 1 - outcome)
        )

    def at(self, thresholds: Floats | float) -> tuple[Floats, Floats]:
        index = np.searchsorted(self.levels, thresholds)
        return self._rows[index], self._errors[index]

    def strictest_with(self, rows: float) -> float:
        """The highest threshold that this many rows reach, or else the lowest of all."""
        enough = int(np.searchsorted(-self._rows, -rows, side="right"))
        return float(self.levels[max(enough - 1, 0)]) if len(self.levels) else 1.0


class _Plan:
    """The rows to test and where to start. Neither choice favours any of these outcomes."""

    def __init__(
        self, data: Observations, pilot: Observations | None, delta: float, seed: int
    ) -> None:
        self.tasks, self.delta = data.tasks, delta
        # Every task gets as many slots as the largest, and one slot is drawn. So every row is
        # equally likely to be tested, and the risk is a share of rows, not a mean over tasks.
        sizes = np.bincount(data.task)
        order = np.lexsort((data.outcome, data.confidence, data.task))
        # Slots are in sorted order, so one fixed draw would favour the same ranks in every study.
        # A hash of the study gives each its own draw, which it gets again whatever its row order.
        study = zlib.crc32(np.concatenate([sizes, data.outcome[order]]).astype("<i8").tobytes())
        slot = np.random.default_rng([seed, study]).integers(sizes.max(), size=data.tasks)
        rows = order[(np.cumsum(sizes) - sizes + slot)[slot < sizes]]
        self.picked = _Tally(data.confidence[rows], data.outcome[rows])
        self.expected = _Tally(data.confidence, data.outcome, 1 / sizes.max())
        self.size = len(rows)
        self.pilot = pilot and _Tally(
            pilot.confidence,
            pilot.outcome,
            data.tasks / pilot.tasks / np.bincount(pilot.task).max(),
        )

    def starts(self, risk: float, growth: float = 1) -> dict[float, float]:
        """Where tests start, each with its part of delta, given `growth` times as many tasks."""
        if self.pilot:
            levels = self.pilot.levels[:: 1 + len(self.pilot.levels) // 1000]
            rows, errors = (growth * count for count in self.pilot.at(levels))
            return {float(levels[np.argmin(_p_value(rows, errors, risk))]): self.delta}
        size, least = growth * self.size, tasks_needed(risk, self.delta)
        if size <= 5 * least:
            return {self.picked.strictest_with(least / growth): self.delta}
        # A strict start finds a small safe share. Looser ones have the rows to prove a thin margin.
        strict = max(tasks_needed(risk, _PARTS[0] * self.delta), math.sqrt(least * size / 3))
        starts: dict[float, float] = defaultdict(float)
        for wanted, part in zip((strict, math.sqrt(strict * size), size), _PARTS, strict=True):
            starts[self.picked.strictest_with(wanted / growth)] += part * self.delta
        return starts

    def lowest_risk(self, asked: float) -> float | None:
        return next((risk for risk in _RISKS if risk > asked and self._passes(risk)), None)

    def more_tasks(self, risk: float) -> int | None:
        return next((more for more in _MORE_TASKS if self._passes(risk, more / self.tasks)), None)

    def _passes(self, risk: float, added: float = 0) -> bool:
        """Whether a test would pass if a share more tasks were accepted, and wrong, as these."""
        for start, level in self.starts(risk, 1 + added).items():
            (rows, errors), (new, new_errors) = self.picked.at(start), self.expected.at(start)
            if _p_value(rows + added * new, errors + added * new_errors, risk) <= level:
                return True
        return False


def _last_passed(candidates: Floats, p_values: Floats, starts: dict[float, float]) -> int | None:
    """Wiens's fallback: a test that passes hands its level on, and one that fails loses it."""
    last, level = None, 0.0
    tests = zip(candidates.tolist(), p_values.tolist(), strict=True)
    for index, (threshold, p_value) in enumerate(tests):
        level += starts.get(threshold, 0)
        if level and p_value <= level:
            last = index
        else:
            level = 0
    return last


def _p_value(rows: Floats, errors: Floats, risk: float) -> Floats:
    """The chance of so few errors at exactly this risk: the binomial distribution function."""
    right = np.maximum(rows - errors, 1e-300)
    chance: Floats = special.betainc(right, errors + 1, 1 - risk)
    return chance
