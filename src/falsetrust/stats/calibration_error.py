"""ECE and smooth ECE. Each is the sum of the absolute values of a vector of mean residuals."""

import numpy as np
from scipy import fft, optimize

from falsetrust.stats.bootstrap import Bootstrap, Draws, quantile, ratio
from falsetrust.stats.columns import ROUNDING, Floats, Ints

BINS = 10
# A residual this many standard errors from zero is taken to have the right sign.
_CLEAR = 3.0
_TOSSES = 500
_MESH = 8192
_LEAST_BANDWIDTH = 0.001


def bin_of(confidence: Floats) -> Ints:
    """Ten equal bins, closed on the left, the last closed on both sides.

    >>> bin_of(np.array([0, 0.3, 0.8 - 0.1, 0.7 + 0.1, 1])).tolist()
    [0, 3, 7, 8, 9]
    """
    return np.minimum(((confidence + ROUNDING) * BINS).astype(np.int64), BINS - 1)


def binned_residuals(p: Floats, y: Floats, bins: Ints, draws: Bootstrap) -> Floats:
    return ratio(draws.sums(y - p, bins, BINS), draws.rows[:, None])


def noise_floor(p: Floats, y: Floats, bins: Ints, residuals: Floats, draws: Bootstrap) -> float:
    """The ECE that a perfectly calibrated model stays under 95% of the time, on these tasks."""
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


def smooth_error(p: Floats, y: Floats, draws: Bootstrap) -> Draws:
    """The error under a reflected Gaussian kernel whose bandwidth equals that error.

    The error falls as the bandwidth grows, so an interval at the data's own bandwidth also
    holds the true fixed point, and the draws need no search of their own.
    """
    residual = y - p
    mesh = sum(np.bincount(cell, residual * part, _MESH) for cell, part in _spread(p, _MESH))
    spectrum = fft.dct(mesh / len(p))

    def error(bandwidth: float) -> float:
        return float(np.abs(_smooth(spectrum, bandwidth)).sum())

    bandwidth = _LEAST_BANDWIDTH
    if error(bandwidth) > bandwidth:
        bandwidth = optimize.brentq(lambda width: error(width) - width, bandwidth, 2)
    cells = int(np.clip(4 / bandwidth, 32, 512))
    coarse = sum(draws.by_group(residual * part, cell, cells) for cell, part in _spread(p, cells))
    smoothed = draws.draw(_smooth(fft.dct(coarse), bandwidth))
    rough = absolute_sum(ratio(smoothed, draws.rows[:, None]))
    value = error(bandwidth)
    return Draws(value, rough.lows + value - rough.value, rough.highs + value - rough.value)


def absolute_sum(residuals: Floats) -> Draws:
    """Where a residual's sign is in doubt, all of its noise may have added to the figure."""
    seen, noise = residuals[0], residuals[1:] - residuals[0]
    value = float(np.abs(seen).sum())
    signed = noise * np.sign(seen)
    clear = np.abs(seen) > _CLEAR * noise.std(axis=0)
    lows = np.where(clear, signed, -np.abs(noise)).sum(axis=1)
    # The figure is never less than the size of the overall gap, which has far less noise.
    gap, gaps = seen.sum(), residuals[1:].sum(axis=1)
    if abs(gap) > _CLEAR * gaps.std():
        lows = np.maximum(lows, gaps * np.sign(gap) - value)
    return Draws(value, value + lows, value + signed.sum(axis=1))


def _spread(p: Floats, cells: int) -> list[tuple[Ints, Floats]]:
    """Share each row between the two nearest cell centres."""
    place = np.clip(p * cells - 0.5, 0, cells - 1)
    left = np.minimum(place.astype(np.int64), cells - 2)
    return [(left, left + 1 - place), (left + 1, place - left)]


def _smooth(spectrum: Floats, bandwidth: float) -> Floats:
    # Reflection at 0 and 1 makes the kernel diagonal in the cosine basis.
    frequency = np.pi * np.arange(spectrum.shape[-1])
    smoothed: Floats = fft.idct(spectrum * np.exp(-((frequency * bandwidth) ** 2) / 2))
    return smoothed
