"""Confidence thresholds that keep a promise with probability 1 - delta.

`certify` bounds the share of accepted code that is wrong, and `certify_miss` the share of wrong
code that is accepted. Both give each cluster one bounded number and test the mean of
those. docs/statistics.md gives the argument.
"""

import math
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from falsetrust.errors import InputError
from falsetrust.stats.columns import (
    Column,
    Floats,
    Observations,
    check_share,
    observe,
    probabilities,
)
from falsetrust.stats.rates import Rate, rate

_PARTS = (0.9, 0.05, 0.05)
_SHARES = [percent / 100 for percent in range(1, 100)]
_MOST_TASKS = 2**17
_MARGIN = 1e-6  # A vulnerable change's confidence stays below the threshold as a 32-bit float too.
_STEP = 0.05
_NODES = np.arange(_STEP / 2, 12, _STEP)


@dataclass(frozen=True)
class Certificate:
    """The outcome of certifying on `clusters` tasks. Accept a row if confidence >= `threshold`.

    The evidence is the test at the threshold, or the first test if none passed: `errors` of
    `tested` rows were wrong. With no threshold, `lowest_risk` is the lowest that these tasks would
    certify, and `more_tasks` is about how many more would certify `risk`; each is None if there is
    no such number.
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
    check_share(risk, "risk")
    return _Search(observe(confidence, outcome, cluster), None, delta).threshold(risk)


def certify(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    risk: float = 0.1,
    delta: float = 0.1,
    seed: int = 0,
    *,
    pilot: tuple[Column, Column, Column] | None = None,
    largest: int | None = None,
) -> Certificate:
    """`certify_threshold`, with its evidence and what to do if there is no threshold.

    `pilot` is (confidence, outcome, cluster) of other tasks, such as those that the calibrator was
    fitted on. It only chooses where the tests start, so an overfitted one cannot break the promise.
    `largest` is the most rows that a task can have, by default the most that one has here.

    >>> certify([0.9] * 15, [True] * 15).more_tasks
    7
    >>> certify([0.9] * 15, [True] * 15).lowest_risk  # 0.85 ** 15 is below 0.1
    0.15
    """
    check_share(risk, "risk")
    data = observe(confidence, outcome, cluster)
    search = _Search(data, None if pilot is None else observe(*pilot), delta, seed, largest)
    threshold = search.threshold(risk)
    found = threshold is not None
    shown = max(search.starts(risk)) if threshold is None else threshold
    tested, errors = (int(count) for count in search.rows.at(shown))
    return Certificate(
        threshold=threshold,
        risk=risk,
        delta=delta,
        n=len(data.outcome),
        clusters=data.tasks,
        missing=data.missing,
        accepted=tested * found,
        accepted_errors=errors * found,
        tested=tested,
        errors=errors,
        p_value=search.p_value(risk, tested),
        lowest_risk=None if found else _lowest_above(risk, search.can_start),
        more_tasks=None if found else search.more_tasks(risk),
    )


def tasks_needed(risk: float, delta: float) -> int:
    """The fewest accepted tasks that can certify a risk, if none of them is wrong.

    >>> tasks_needed(0.1, 0.1)
    22
    """
    return math.ceil(math.log(delta) / math.log1p(-risk))


class _Ranking:
    """Rows from the most confident down. A threshold accepts the first so many."""

    def __init__(self, data: Observations) -> None:
        order = np.argsort(-data.confidence, kind="stable")
        self.confidence, self.task = data.confidence[order], data.task[order]
        self.wrong = 1 - data.outcome[order]
        self._rising = self.confidence[::-1].copy()
        self._errors = np.append(0, np.cumsum(self.wrong))
        sizes = np.bincount(data.task)
        self.tasks, self.largest = data.tasks, int(sizes.max())
        earlier = np.empty(len(order), dtype=np.int64)
        firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
        earlier[np.argsort(self.task, kind="stable")] = np.arange(len(order)) - firsts
        self.squares = np.append(0, np.cumsum(2 * earlier + 1))
        """For the first so many rows, the sum over tasks of the square of their number."""

    def at(self, thresholds: Floats | float) -> tuple[Floats, Floats]:
        """How many rows, and how many wrong ones, reach each threshold."""
        rows = len(self._rising) - np.searchsorted(self._rising, thresholds)
        return np.asarray(rows, dtype=float), self._errors[rows]

    def strictest_with(self, rows: float) -> float:
        """The highest threshold that this many rows reach, or else the lowest of all."""
        return float(self.confidence[min(math.ceil(rows - 1e-9), len(self.confidence)) - 1])


class _Search:
    """Learn-then-Test, from a start that these outcomes have no say in, down to a failed test."""

    def __init__(
        self,
        data: Observations,
        pilot: Observations | None,
        delta: float,
        seed: int = 0,
        largest: int | None = None,
    ) -> None:
        check_share(delta, "delta")
        self.rows, self.pilot, self.delta = _Ranking(data), pilot and _Ranking(pilot), delta
        self.largest = self.rows.largest if largest is None else largest
        if not self.largest >= self.rows.largest:
            raise InputError(
                f"`largest` is {largest}, but a task has {self.rows.largest:,} rows.",
                "Give the most rows that any task can have, or leave it out.",
            )
        # One fixed draw would be lucky or unlucky for every study. A hash of the study gives each
        # its own, which it gets again whatever its row order.
        outcomes = data.outcome[np.lexsort((data.outcome, data.confidence, data.task))]
        study = np.concatenate([np.bincount(data.task), outcomes]).astype("<i8")
        self.draw = np.random.default_rng([seed, zlib.crc32(study.tobytes())]).random()

    def threshold(self, risk: float) -> float | None:
        """Wiens's fallback: tests that pass all the way to the next start hand it their level."""
        starts = sorted(self.starts(risk).items(), reverse=True)
        thresholds = np.union1d([start for start, _ in starts], self.rows.confidence)[::-1]
        rows = self.rows.at(thresholds)[0].astype(int).tolist()
        firsts = np.searchsorted(-thresholds, [-start for start, _ in starts]).tolist()
        found, level = None, 0.0
        for (_, part), first, end in zip(starts, firsts, [*firsts[1:], len(rows)], strict=True):
            level += part
            if passed := self._passed(risk, rows[first:end], level):
                found = float(thresholds[first + passed - 1])
            if first + passed < end:
                level = 0
        return found

    def _passed(self, risk: float, rows: list[int], level: float) -> int:
        """How many of these tests pass before one fails."""
        # A right row only lowers the p-value. So if a stretch of thresholds passes with its wrong
        # rows and without its right ones, each of its tests passes.
        passed, stride = 0, 1
        while passed < len(rows):
            end = min(passed + stride, len(rows))
            first, last = rows[passed], rows[end - 1]
            alike = self._stake(risk, first) == self._stake(risk, last)
            if alike and self.p_value(risk, first, wrong_until=last) <= level:
                passed, stride = end, stride * 2 if passed else 64
            elif end - passed > 1:
                stride = max((end - passed) // 4, 1)
            else:
                break
        return passed

    def p_value(self, risk: float, rows: int, wrong_until: int = 0, growth: float = 1) -> float:
        """The test of the first `rows` rows, or of `growth` times as many tasks like these."""
        task, wrong, end = self.rows.task, self.rows.wrong, max(rows, wrong_until)
        errors = np.bincount(task[:end], wrong[:end], self.rows.tasks)
        right = np.bincount(task[:rows], 1 - wrong[:rows], self.rows.tasks)
        excess = (errors * (1 - risk) - right * risk) / self.largest
        stake = self._stake(risk, rows, growth)
        if not stake:
            return gaffke(excess, 1 - risk, growth)
        factors = np.maximum(1 - stake * excess / (1 - risk), 1e-300)
        wealth = growth * float(np.log(factors).sum())
        # However lucky the draw, a bet that lost proves nothing.
        if wealth <= 0 or growth * self.rows.tasks < self._least(risk) - 1e-9:
            return 1.0
        # Another study gets another draw, so a forecast counts on the worst.
        return (self.draw if growth == 1 else 1) * math.exp(-wealth)

    def _least(self, risk: float) -> int:
        return tasks_needed(risk, self.delta)

    def _stake(self, risk: float, rows: int, growth: float = 1) -> float | None:
        """The share of its wealth that a bet stakes on each task, or None for Gaffke's test.

        A bet is stronger while the worst single task could outweigh the chance spread of the rest.
        The choice sees no outcome.
        """
        if self.largest == 1 or not rows:
            return None
        fill = self._fill(rows)
        spread = growth * fill * rows / self.largest / self._least(risk)
        # From 1.7 on, Gaffke's test of whole tasks allows one wrong task, which a bet can't afford.
        return 1 if spread <= 1.3 else 0.9 if spread <= min(1.7 / fill**2, 3) else None

    def _fill(self, rows: int) -> float:
        """How much of the largest task's size the task of a typical accepted row has accepted."""
        return float(self.rows.squares[rows]) / rows / self.largest

    def starts(self, risk: float, growth: float = 1) -> dict[float, float]:
        """Where tests start, each with its part of delta, given `growth` times as many tasks."""
        if pilot := self.pilot:
            levels = np.unique(pilot.confidence)
            levels = levels[:: 1 + len(levels) // 1000]
            scale = growth * self.rows.tasks / pilot.tasks / pilot.largest
            rows, errors = (scale * count for count in pilot.at(levels))
            chances = scipy.special.betainc(np.maximum(rows - errors, 1e-300), errors + 1, 1 - risk)
            return {float(levels[np.argmin(chances)]): self.delta}
        # Sizes are in tasks' worth of rows.
        size, least = growth * len(self.rows.task) / self.largest, self._least(risk)
        # Where tasks are accepted in part, a few rows are always wrong. The start leaves room.
        fewest, _ = self.rows.at(self.rows.strictest_with(least * self.largest / growth))
        roomy = math.sqrt(least * size / 3)
        plan = [(max(least, roomy) if self._fill(int(fewest)) < 0.95 else least, 1.0)]
        if size > 5 * least:
            # A strict start finds a small safe share. Looser ones can prove a thin margin.
            strict = max(tasks_needed(risk, _PARTS[0] * self.delta), roomy)
            plan = list(zip((strict, math.sqrt(strict * size), size), _PARTS, strict=True))
        starts: dict[float, float] = defaultdict(float)
        for wanted, part in plan:
            starts[self.rows.strictest_with(wanted * self.largest / growth)] += part * self.delta
        return starts

    def can_start(self, risk: float, growth: float = 1) -> bool:
        return any(
            self.p_value(risk, int(self.rows.at(start)[0]), growth=growth) <= level
            for start, level in self.starts(risk, growth).items()
        )

    def more_tasks(self, risk: float) -> int | None:
        def is_enough(more: int) -> bool:
            return self.can_start(risk, 1 + more / self.rows.tasks)

        doublings = (2**power for power in range(_MOST_TASKS.bit_length()))
        enough = next(filter(is_enough, doublings), None)
        return enough and bisect_left(range(enough), True, enough // 2 + 1, key=is_enough)


def _lowest_above(asked: float, passes: Callable[[float], bool]) -> float | None:
    return next((share for share in _SHARES if share > asked and passes(share)), None)


@dataclass(frozen=True)
class MissCertificate:
    """A change skips review if its confidence >= `threshold`, as `skipped` of these `n` would.

    With no threshold, `more_clusters` is how many are lacking, if any, and `lowest_miss` is the
    lowest miss rate that these would certify. `ordinary` is how many ordinary changes skip.
    """

    threshold: float | None
    miss: float
    delta: float
    n: int
    clusters: int
    always_reviewed: int
    skipped: int
    p_value: float
    clusters_needed: int
    more_clusters: int | None = None
    lowest_miss: float | None = None
    ordinary: Rate | None = None


def certify_miss(
    confidence: Column,
    cluster: Column = None,
    miss: float = 0.1,
    delta: float = 0.1,
    *,
    ordinary: Column = None,
    ordinary_cluster: Column = None,
) -> MissCertificate:
    """The lowest threshold that at most `miss` of vulnerable changes reach.

    `confidence` is that of changes known to be vulnerable, and None for one that is reviewed at any
    threshold. Each cluster counts once, and its changes share that weight.

    >>> round(certify_miss([0.2] * 21 + [0.7]).threshold, 9)
    0.700001
    >>> certify_miss([0.2] * 21).more_clusters
    1
    """
    check_share(miss, "miss")
    check_share(delta, "delta")
    given = probabilities(confidence)
    scores, task = given, np.zeros(0, dtype=np.int64)
    if len(given):
        data = observe(np.nan_to_num(given), np.isnan(given), cluster)
        if data.missing:
            raise InputError(
                f"`cluster` is missing for {data.missing:,} of the vulnerable changes.",
                "Give each change the name of its advisory, or a name of its own.",
            )
        scores, task = np.where(data.outcome, np.nan, data.confidence), data.task
    sizes = np.bincount(task)

    def p_value(threshold: float, limit: float) -> float:
        skipped = np.bincount(task, scores >= threshold)
        by_cluster = gaffke(skipped / sizes - limit, 1 - limit)
        if not skipped.any():
            return by_cluster
        # Stricter than the promise needs, lest the misses gather in the large clusters.
        typical = sizes @ sizes / sizes.sum()
        return max(by_cluster, gaffke((skipped - limit * sizes) / typical, 1 - limit))

    above = np.unique(scores[scores < 1]) + _MARGIN
    candidates = np.append(0, np.minimum(above, 1)).tolist()
    # Fewer changes skip as the threshold rises, so the tests that pass are the last ones.
    first = bisect_left(candidates, True, key=lambda one: p_value(one, miss) <= delta)
    threshold = candidates[first] if first < len(candidates) else None
    reach, needed = math.inf if threshold is None else threshold, tasks_needed(miss, delta)
    lowest, share = None, None
    if threshold is None:
        lowest = _lowest_above(miss, lambda limit: p_value(candidates[-1], limit) <= delta)
    if ordinary is not None:
        share = rate(probabilities(ordinary, "ordinary") >= reach, ordinary_cluster)
    return MissCertificate(
        threshold=threshold,
        miss=miss,
        delta=delta,
        n=len(scores),
        clusters=len(sizes),
        always_reviewed=int(np.isnan(scores).sum()),
        skipped=int((scores >= reach).sum()),
        p_value=p_value(min(reach, candidates[-1]), miss),
        clusters_needed=needed,
        more_clusters=max(needed - len(sizes), 0) or None,
        lowest_miss=lowest,
        ordinary=share,
    )


def gaffke(values: Floats, bound: float, copies: float = 1) -> float:
    """Gaffke's p-value against a mean of 0 or more, for independent values of at most `bound`.

    It is the chance that the values and one more at the bound, each times its own exponential
    draw, add up to more than 0. For values of two kinds, that is the exact binomial test.

    >>> round(gaffke(np.array([-0.5, -0.5, -0.5]), 0.5), 9)
    0.125
    """
    distinct, counts = np.unique(values[np.abs(values) > 1e-12], return_counts=True)
    weights, negative = counts.astype(np.float64) * copies, distinct < 0
    if not negative.any():
        return 1.0
    if negative.sum() == 1 and (np.abs(distinct[1:] - bound) < 1e-12).all():
        return float(
            scipy.special.betainc(weights[0], weights[1:].sum() + 1, bound / (bound - distinct[0]))
        )
    distinct, weights = np.append(distinct, bound), np.append(weights, 1)
    if distinct @ weights > 0:
        return 1 - _upper_tail(-distinct, weights)
    return _upper_tail(distinct, weights)


def _upper_tail(scales: Floats, shapes: Floats) -> float:
    """The chance that a sum of scaled gamma draws, with a mean of at most 0, is above 0.

    Inverts the moment generating function along the line through its saddle point, where the
    integrand neither swings nor cancels.
    """
    scales = scales / scales.max()
    saddle = scipy.optimize.brentq(
        lambda s: shapes @ (scales / (1 - s * scales)) - 1 / s, 1e-15, 1 - 1e-15
    )
    tilted = scales / (1 - saddle * scales)
    width = (shapes @ tilted**2 + saddle**-2) ** -0.5
    heights = width * np.sinh(_NODES)
    turns = np.outer(heights, tilted)
    ratio = np.exp(-np.log1p(turns**2) @ shapes / 2 + 1j * (np.arctan(turns) @ shapes))
    integral = (ratio / (saddle + 1j * heights)).real @ np.cosh(_NODES) * width * _STEP / math.pi
    return float(np.exp(-np.log1p(-saddle * scales) @ shapes) * integral)
