"""Each computation that was arranged for speed, held to the plain way of doing it."""

import numpy as np
import pytest
from scipy import fft
from scipy.optimize import brentq, isotonic_regression
from sklearn.isotonic import IsotonicRegression

from falsetrust.stats import fit_calibrator, metrics
from falsetrust.stats.bootstrap import DRAWS, Bootstrap, quantile


def close(found, wanted):
    np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-10)


def plain_counts(tasks, seed):
    """How often each draw takes each task, after the data's own row."""
    rng, shuffles = np.random.default_rng(seed), 1 if tasks <= 30 else 20
    picks = rng.integers(tasks, size=(DRAWS // shuffles, tasks))
    orders = [rng.permutation(tasks) for _ in range(shuffles)]
    drawn = [np.bincount(order[row], minlength=tasks) for row in picks for order in orders]
    return np.array([np.ones(tasks), *drawn])


@pytest.mark.parametrize("tasks", [10, 30, 31, 128, 129])
def test_a_draw_sums_the_tasks_that_it_took(tasks):
    values = np.random.default_rng(tasks).normal(size=(tasks, 40))
    for seed in (0, 1, 0):
        drawn = Bootstrap(np.arange(tasks), tasks, seed).draw(values)
        close(drawn, plain_counts(tasks, seed) @ values)


@pytest.mark.parametrize(
    ("tasks", "rows", "digits"),
    [(12, 40, 2), (30, 60, 2), (40, 90, 1), (25, 200, 2), (20, 250, 4), (140, 251, 4)],
)
def test_ranking_and_recalibration_agree_with_one_draw_at_a_time(tasks, rows, digits):
    rng = np.random.default_rng(rows)
    p, task = rng.beta(3, 2, rows).round(digits), np.arange(rows) % tasks
    y = (rng.random(rows) < p**2).astype(float)
    ranking = metrics.Ranking(p, y, Bootstrap(task, tasks, 0))
    auroc, (kept, gain) = ranking.auroc(), ranking.recalibrated_brier

    def fitted(weights):
        levels, level = np.unique(p[weights > 0], return_inverse=True)
        total = np.bincount(level, weights[weights > 0])
        means = np.bincount(level, (weights * y)[weights > 0]) / total
        return np.interp(p, levels, isotonic_regression(means, weights=total).x)

    wins = (np.sign(p[:, None] - p) + 1) / 2
    for draw, counts in list(enumerate(plain_counts(tasks, 0)))[::50]:
        weights = counts[task]
        pairs = np.outer(weights * y, weights * (1 - y))
        close(auroc[draw], (wins * pairs).sum() / pairs.sum())
        before = np.average((fitted(np.ones(rows)) - y) ** 2, weights=weights)
        close(kept[draw], before)
        close(gain[draw], before - np.average((fitted(weights) - y) ** 2, weights=weights))


@pytest.mark.parametrize("means", [(0, 0, 0), (0.5, -0.01, 0), (0.5, -0.5, 0.01), (0.02,) * 40])
def test_the_draws_of_a_sum_of_absolute_values(means):
    residuals = np.random.default_rng(0).normal(means, 0.03, (1 + DRAWS, len(means)))
    seen, noise = residuals[0], residuals[1:] - residuals[0]
    value, signed = np.abs(seen).sum(), noise * np.sign(seen)
    lows = np.where(np.abs(seen) > 3 * noise.std(axis=0), signed, -np.abs(noise)).sum(axis=1)
    gaps = residuals[1:].sum(axis=1)
    if abs(seen.sum()) > 3 * gaps.std():
        lows = np.maximum(lows, gaps * np.sign(seen.sum()) - value)
    found = metrics.absolute_sum(residuals)
    close(found.lows, value + lows)
    close(found.highs, value + signed.sum(axis=1))


@pytest.mark.parametrize("bandwidth", [0.001, 0.03, 0.2, 2])
def test_the_kernel_loses_nothing_by_its_cut(bandwidth):
    spectrum = np.random.default_rng(0).normal(size=8192)
    kernel = np.exp(-((np.pi * np.arange(8192) * bandwidth) ** 2) / 2)
    found = metrics._smooth(spectrum, bandwidth)
    np.testing.assert_allclose(found, fft.idct(spectrum * kernel), rtol=0, atol=1e-17)


@pytest.mark.parametrize("seed", range(40))
def test_the_bandwidth_is_the_one_that_a_search_of_all_of_them_finds(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([2, 12, 60, 3000])
    p = rng.beta(*rng.uniform(0.1, 5, 2), rows).round(rng.integers(1, 4))
    y = (rng.random(rows) < p ** rng.choice([1, 1, 2])).astype(float)
    spread = metrics._spread(p, 8192)
    spectrum = fft.dct(sum(np.bincount(at, (y - p) * part, 8192) for at, part in spread) / rows)

    def error(width):
        return np.abs(metrics._smooth(spectrum, width)).sum()

    width = brentq(lambda at: error(at) - at, 0.001, 2) if error(0.001) > 0.001 else 0.001
    close(metrics.smooth_error(p, y, Bootstrap(np.arange(rows), rows, 0)).value, error(width))


def test_the_interval_at_a_round_bandwidth_does_not_turn_on_its_last_bit():
    p, y = np.resize([0.85, 0.9, 0.95, 0.9], 100), (np.arange(100) * 11 % 100 < 80).astype(float)
    draws = Bootstrap(np.arange(100) % 15, 15, 0)
    below, above = (metrics.smooth_error(p + shift, y, draws) for shift in (-1e-14, 1e-14))
    close(below.value, 0.1)
    close(below.lows, above.lows)


@pytest.mark.parametrize("share", [0, 0.013, 0.5, 0.95, 1])
def test_a_quantile_is_that_of_the_defined_draws(share):
    draws = np.random.default_rng(0).normal(size=200)
    draws[::17] = np.nan
    close(quantile(draws, share), np.nanquantile(draws, share))


@pytest.mark.parametrize("rows", [1, 2, 30, 500])
def test_the_isotonic_calibrator_is_that_of_scikit_learn(rows):
    rng = np.random.default_rng(rows)
    p = rng.choice([0.7, 0.8 - 0.1, 0, 1e-20, 6e-16, 12e-16, *rng.random(40)], rows)
    y = rng.random(rows) < 0.2 + 0.6 * p
    found, plain = fit_calibrator("isotonic", p, y), IsotonicRegression().fit(p, y)
    close(found.stated, plain.X_thresholds_)
    close(found.calibrated, plain.y_thresholds_)
