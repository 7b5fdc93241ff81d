"""Each metric's definition, computed on the data and on every draw at once.

ECE and smooth ECE are each the sum of the absolute values of a vector of mean residuals.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import scipy

from falsetrust.stats.bootstrap import Bootstrap, Draws, quantile, ratio, unseen_share
from falsetrust.stats.columns import ROUNDING, Bools, Floats, Ints
from falsetrust.stats.rates import share_draws

BINS = 10
# A residual this many standard errors from zero is taken to have the right sign.
_CLEAR = 3.0
_TOSSES = 500
_MESH = 8192
_LEAST_BANDWIDTH = 0.001
_SOLVED = 1e-12
# Past this many standard deviations, the kernel is below 1e-21.
_REACH = 10

# Draws merge neighbouring confidences down to this many levels. The figures themselves don't.
_LEVELS = 256
_FEW_LEVELS = 24


def bin_of(confidence: Floats) -> Ints:
    """Ten equal bins, closed on the left, the last closed on both sides.

    >>> bin_of(np.array([0, 0.3, 0.8 - 0.1, 0.7 + 0.1, 1])).tolist()
    [0, 3, 7, 8, 9]
    """
    return np.minimum(((confidence + ROUNDING) * BINS).astype(np.int64), BINS - 1)


def smooth_error(p: Floats, y: Floats, draws: Bootstrap) -> Draws:
    """The error under a reflected Gaussian kernel whose bandwidth equals that error.

    The error falls as the bandwidth grows, so an interval at the data's own bandwidth also
    holds the true fixed point, and the draws need no search of their own.
    """
    residual = y - p
    mesh = sum(np.bincount(cell, residual * part, _MESH) for cell, part in _spread(p, _MESH))
    spectrum = scipy.fft.dct(mesh / len(p))

    @cache
    def error(bandwidth: float) -> float:
        return float(np.abs(_smooth(spectrum, bandwidth)).sum())

    # No bandwidth brings the error below the overall gap.
    bandwidth = max(abs(float(residual.mean())), _LEAST_BANDWIDTH)
    if error(bandwidth) > bandwidth + _SOLVED:
        bracket = bandwidth, 1.01 * error(bandwidth)
        bandwidth = scipy.optimize.brentq(lambda width: error(width) - width, *bracket)
    # At a round bandwidth, such as 0.08, the last bit must not choose the number of cells.
    cells = int(np.clip(4 / (bandwidth + _SOLVED), 32, 512))
    coarse = sum(draws.by_group(residual * part, cell, cells) for cell, part in _spread(p, cells))
    rough = absolute_sum(draws.means(_smooth(scipy.fft.dct(coarse), bandwidth)))
    value = error(bandwidth)
    return Draws(value, rough.lows + value - rough.value, rough.highs + value - rough.value)


def absolute_sum(residuals: Floats) -> Draws:
    """Where a residual's sign is in doubt, all of its noise may have added to the figure.

    The draws in `residuals` are overwritten.
    """
    seen, noise = residuals[0].copy(), residuals[1:]
    noise -= seen
    value = float(np.abs(seen).sum())
    mean = np.ones(len(noise)) @ noise / len(noise)
    variance = np.vecdot(noise.T, noise.T) / len(noise) - mean**2
    clear, signs = seen**2 > _CLEAR**2 * variance, np.sign(seen)
    signed, clearly, shifts = np.array([signs, signs * clear, np.ones(len(seen))]) @ noise.T
    lows = clearly - np.abs(noise, out=noise) @ (~clear).astype(float)
    # The figure is never less than the size of the overall gap, which has far less noise.
    gap = seen.sum()
    if abs(gap) > _CLEAR * shifts.std():
        lows = np.maximum(lows, (gap + shifts) * np.sign(gap) - value)
    return Draws(value, value + lows, value + signed)


def _spread(p: Floats, cells: int) -> list[tuple[Ints, Floats]]:
    """Share each row between the two nearest cell centres."""
    place = np.clip(p * cells - 0.5, 0, cells - 1)
    left = np.minimum(place.astype(np.int64), cells - 2)
    return [(left, left + 1 - place), (left + 1, place - left)]


def _smooth(spectrum: Floats, bandwidth: float) -> Floats:
    # Reflection at 0 and 1 makes the kernel diagonal in the cosine basis.
    cells = spectrum.shape[-1]
    kept = min(cells, int(_REACH / (np.pi * bandwidth)) + 1)
    kernel = np.exp(-((np.pi * np.arange(kept) * bandwidth) ** 2) / 2)
    smoothed: Floats = scipy.fft.idct(spectrum[..., :kept] * kernel, n=cells)
    return smoothed


class Ranking:
    """Rows and positive outcomes at each distinct confidence, in the data and in each draw."""

    def __init__(self, p: Floats, y: Floats, draws: Bootstrap) -> None:
        distinct, level = np.unique(p, return_inverse=True)
        self._exact = np.bincount(level, y).astype(float), np.bincount(level).astype(float)
        if len(distinct) > _LEVELS:
            before = np.cumsum(self._exact[1]) - self._exact[1]
            level = (before * _LEVELS / len(p)).astype(np.int64)[level]
        self._level, self._y, self._draws = level, y, draws
        self._positive, self._rows = np.bincount(level, y), np.bincount(level)

    def auroc(self) -> Floats:
        # Neighbouring levels that hold one and the same outcome rank as one, in any draw.
        positive, rows = self._by_task(lambda low, high: (low == high) & (low % 1 == 0))
        tasks, levels = rows.shape
        if tasks >= 2 * levels:
            drawn = _auroc(self._draws.draw(positive), self._draws.draw(rows))
            return _centred(drawn, _auroc(*self._exact))
        # The same draws, from the wins of each task's rows over each other task's: less work.
        negative, weights = rows - positive, self._draws.weights
        wins = np.einsum("td,td->d", positive @ _beaten(negative).T @ weights, weights)
        pairs = (positive.sum(axis=1) @ weights) * (negative.sum(axis=1) @ weights)
        return _centred(ratio(wins, pairs), _auroc(*self._exact))

    @cached_property
    def recalibrated_brier(self) -> tuple[Floats, Floats]:
        """The Brier score after the data's isotonic fit, and each draw's gain from refitting."""
        # In any draw, the fit pools a level of successes with the next, and one of failures
        # with the one before.
        by_task = self._by_task(lambda low, high: (low == 1) | (high == 0))
        positive, rows = map(self._draws.draw, by_task)
        total, fit = rows.sum(axis=1), _isotonic(positive[0], rows[0])
        kept = ratio(rows @ fit**2 + positive @ (1 - 2 * fit), total)
        refit = (_minimax_draws if len(fit) <= _FEW_LEVELS else _isotonic_draws)(positive, rows)
        # Of a block whose fit is its mean, the squared errors come to this.
        exact = self._exact[0] @ (1 - _isotonic(*self._exact)) / len(self._y)
        least = ratio(np.einsum("dl,dl->d", positive, 1 - refit), total)
        return _centred(kept, exact), kept - least

    def _by_task(self, joins: Callable[[Floats, Floats], Bools]) -> tuple[Floats, Floats]:
        """Positive rows and all rows. Neighbours are one level if their shares pass `joins`."""
        held = np.flatnonzero(self._rows)
        share = self._positive[held] / self._rows[held]
        starts = np.zeros(len(self._rows), np.int64)
        starts[held[1:]] = ~joins(share[:-1], share[1:])
        cells = starts.cumsum()[self._level], int(starts.sum()) + 1
        return self._draws.by_group(self._y, *cells), self._draws.by_group(None, *cells)


def _centred(figure: Floats, exact: Floats) -> Floats:
    return figure - float(figure[0]) + exact


def _auroc(positive: Floats, rows: Floats) -> Floats:
    negative = rows - positive
    wins = (positive * _beaten(negative)).sum(axis=-1)
    return ratio(wins, positive.sum(axis=-1) * negative.sum(axis=-1))


def _beaten(negative: Floats) -> Floats:
    """How many negative rows a row at each level outranks. Ties count half."""
    return np.cumsum(negative, axis=-1) - negative / 2


def _isotonic(positive: Floats, rows: Floats, lift: Floats | float = 0) -> Floats:
    fit: Floats = scipy.optimize.isotonic_regression(positive / rows + lift, weights=rows).x - lift
    return fit


def _isotonic_draws(positive: Floats, rows: Floats) -> Floats:
    """All draws in one fit: each is lifted above the one before, so none is pooled with it."""
    held, fit = rows > 0, np.zeros(rows.shape)
    fit[held] = _isotonic(positive[held], rows[held], 2 * held.nonzero()[0].astype(float))
    return fit


def _minimax_draws(positive: Floats, rows: Floats) -> Floats:
    """The same, and quicker for few levels.

    A level's fit is the greatest, over the starts of spans that hold it, of the least mean
    over their ends.
    """
    levels = rows.shape[1]
    before = np.tri(levels + 1, levels, -1)
    positive, rows = before @ positive.T, before @ rows.T
    least, fit = np.ones_like(rows[1:]), np.empty_like(rows[1:])
    with np.errstate(invalid="ignore"):  # An empty span has no mean, and `fmin` passes over it.
        for end in range(levels, 0, -1):
            means = (positive[end] - positive[:end]) / (rows[end] - rows[:end])
            fit[end - 1] = np.fmin(least[:end], means, out=least[:end]).max(axis=0)
    return fit.T


CONFIDENT = 0.8
CLIP = 1e-6

RANGES = {
    "ece": (0, 1),
    "smooth_ece": (0, 1),
    "brier": (0, 1),
    "brier_skill": (-np.inf, 1),
    "log_loss": (0, np.inf),
    "gap": (-1, 1),
    "false_trust": (0, 1),
    "false_trust_given_confident": (0, 1),
    "auroc": (0, 1),
    "miscalibration": (0, 1),
    "discrimination": (0, 0.25),
    "uncertainty": (0, 0.25),
}
METRICS = tuple(RANGES)


class Metrics:
    """One method for each name in METRICS. The examples can be checked by hand."""

    def __init__(self, p: Floats, y: Floats, draws: Bootstrap) -> None:
        self.p, self.y, self.draws = p, y, draws

    def ece(self) -> Draws:
        """The distance from mean confidence to mean outcome in ten bins, weighted by rows.

        >>> from falsetrust.stats import score
        >>> round(score([0.7, 0.75], [1, 0]).ece.value, 9)  # one bin: 0.725 - 0.5
        0.225
        """
        return self._allow_unseen(absolute_sum(np.copy(self._residuals)), -1, 1)

    def smooth_ece(self) -> Draws:
        """Błasiok and Nakkiran's ECE, with a kernel in place of bins.

        >>> from falsetrust.stats import score
        >>> round(score([0.6, 0.8], [0, 0]).smooth_ece.value, 9)  # one sign: the mean residual
        0.7
        """
        return self._allow_unseen(smooth_error(self.p, self.y, self.draws), -1, 1)

    def brier(self) -> Draws:
        """The mean squared distance from confidence to outcome.

        >>> from falsetrust.stats import score
        >>> round(score([0.9, 0.5], [1, 0]).brier.value, 9)  # (0.01 + 0.25) / 2
        0.13
        """
        return self._mean_loss(self.p**2, (1 - self.p) ** 2)

    def brier_skill(self) -> Draws:
        """The share of the base rate's Brier score that is saved. Below 0 is worse than it.

        >>> from falsetrust.stats import score
        >>> round(score([0.9, 0.5], [1, 0]).brier_skill.value, 9)  # 1 - 0.13 / 0.25
        0.48
        """
        return Draws.of(1 - ratio(self._brier, self._uncertainty))

    def log_loss(self) -> Draws:
        """Minus the mean natural log of the probability given to what happened.

        >>> from falsetrust.stats import score
        >>> round(score([0.5, 0.5], [1, 0]).log_loss.value, 3)  # ln 2
        0.693
        """
        p = np.clip(self.p, CLIP, 1 - CLIP)
        return self._mean_loss(-np.log1p(-p), -np.log(p))

    def gap(self) -> Draws:
        """Mean confidence minus mean outcome. Above 0 is overconfident.

        >>> from falsetrust.stats import score
        >>> round(score([0.9, 0.5], [1, 0]).gap.value, 9)  # 0.7 - 0.5
        0.2
        """
        return self._mean_loss(self.p, self.p - 1)

    def false_trust(self) -> Draws:
        """The share of all rows that are confident (0.8 or more) and wrong.

        >>> from falsetrust.stats import score
        >>> score([0.8, 0.9, 0.1, 0.1], [0, 1, 0, 0]).false_trust.value  # 1 of 4
        0.25
        """
        return share_draws(ratio(self._misplaced, self.draws.rows), self.draws.tasks)

    def false_trust_given_confident(self) -> Draws:
        """The share of the confident rows that are wrong.

        >>> from falsetrust.stats import score
        >>> score([0.8, 0.9, 0.1, 0.1], [0, 1, 0, 0]).false_trust_given_confident.value  # 1 of 2
        0.5
        """
        confident = self.draws.sums(self.confident)[:, 0]
        return share_draws(ratio(self._misplaced, confident), self.confident_tasks)

    def auroc(self) -> Draws:
        """The chance that a right row has more confidence than a wrong one. Ties count half.

        >>> from falsetrust.stats import score
        >>> score([0.2, 0.4, 0.6, 0.8], [0, 1, 0, 1]).auroc.value  # 3 of 4 pairs
        0.75
        """
        # The tasks of the rarer outcome bound what a perfect ranking can prove.
        tasks = min(map(self.draws.tasks_with, (self.y, 1 - self.y)))
        return share_draws(self._ranking.auroc(), tasks)

    def miscalibration(self) -> Draws:
        """The part of the Brier score that isotonic recalibration removes.

        >>> from falsetrust.stats import score
        >>> round(score([0.2, 0.4, 0.6, 0.8], [0, 1, 0, 1]).miscalibration.value, 9)  # 0.2 - 0.125
        0.075
        """
        return self._allow_unseen(self._over_recalibrated(self._brier), -2, 2)

    def discrimination(self) -> Draws:
        """How far the recalibrated Brier score lies below the base rate's.

        >>> from falsetrust.stats import score
        >>> score([0.2, 0.4, 0.6, 0.8], [0, 1, 0, 1]).discrimination.value  # 0.25 - 0.125
        0.125
        """
        return self._allow_unseen(self._over_recalibrated(self._uncertainty), 1)

    def uncertainty(self) -> Draws:
        """The Brier score of always answering the base rate.

        >>> from falsetrust.stats import score
        >>> score([0.5] * 4, [1, 0, 0, 0]).uncertainty.value  # 0.25 * 0.75
        0.1875
        """
        base, figure = self._base, Draws.of(self._uncertainty)
        # The tangent, unlike the draws themselves, can reach the peak at a base rate of a half.
        tangent = figure.value + (1 - 2 * base[0]) * (base[1:] - base[0])
        slope = abs(1 - 2 * float(base[0])) - self._unseen
        return self._allow_unseen(replace(figure, highs=tangent), slope)

    def ece_floor(self) -> float:
        """The ECE that a perfectly calibrated model stays under 95% of the time, on these tasks."""
        p, y, bins, residuals, draws = self.p, self.y, self._bins, self._residuals, self.draws
        by_task = np.abs(residuals[1:] - residuals[0]).sum(axis=1)
        # Draws of tasks see no noise in a bin whose outcomes all agree, so toss coins as well:
        # one a row, or one a task if no task's rows ever disagreed.
        rows = np.bincount(bins)
        stated = np.bincount(bins, p) / np.maximum(rows, 1)
        unanimous = draws.tasks_with(y) + draws.tasks_with(1 - y) == draws.tasks
        tosses = -(-rows * draws.tasks // len(p)) if unanimous else rows
        heads = (
            np.random.default_rng(draws.seed)
            .binomial(tosses[:, None], stated[:, None], (len(rows), _TOSSES))
            .T
        )
        by_coin = np.abs(heads / np.maximum(tosses, 1) - stated) @ rows / len(p)
        return max(quantile(by_task, 0.95), quantile(by_coin, 0.95))

    @cached_property
    def _bins(self) -> Ints:
        return bin_of(self.p)

    @cached_property
    def _residuals(self) -> Floats:
        return self.draws.means(self.draws.by_group(self.y - self.p, self._bins, BINS))

    @cached_property
    def confident_tasks(self) -> int:
        return self.draws.tasks_with(self.confident)

    @cached_property
    def confident(self) -> Floats:
        return (self.p >= CONFIDENT - ROUNDING).astype(float)

    @cached_property
    def _misplaced(self) -> Floats:
        return self.draws.sums(self.confident * (1 - self.y))[:, 0]

    @cached_property
    def _brier(self) -> Floats:
        return self.draws.mean((self.p - self.y) ** 2)

    @cached_property
    def _base(self) -> Floats:
        return self.draws.mean(self.y)

    @cached_property
    def _uncertainty(self) -> Floats:
        return self._base * (1 - self._base)

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.p, self.y, self.draws)

    @cached_property
    def _unseen(self) -> float:
        """The share of rows that could have the rarer outcome, beyond those that were seen to."""
        base = float(self.y.mean())
        return max(0, unseen_share(self.draws.tasks) - min(base, 1 - base))

    def _allow_unseen(self, figure: Draws, *slopes: float) -> Draws:
        """No draw can hold an outcome that never came up, so reach as far as it could pull."""
        pulls = [0, *(self._unseen * slope for slope in slopes)]
        return replace(figure, below=-min(pulls), above=max(pulls))

    def _mean_loss(self, if_false: Floats, if_true: Floats) -> Draws:
        figure = Draws.of(self.draws.mean(self.y * if_true + (1 - self.y) * if_false))
        if not self._unseen:
            return figure
        common = round(self.y.mean())
        flip = float((if_true - if_false)[self.y == common].mean())
        return self._allow_unseen(figure, -flip if common else flip)

    def _over_recalibrated(self, brier: Floats) -> Draws:
        """The isotonic fit flatters itself, which raises the figure: the low end allows for it."""
        recalibrated, overfit = self._ranking.recalibrated_brier
        saved = brier - recalibrated
        return Draws(float(saved[0]), (saved - overfit)[1:], (saved + overfit)[1:])
