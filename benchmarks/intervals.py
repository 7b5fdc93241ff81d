"""Intervals by task against scipy.stats.bootstrap, and the cost of a million rows.

Run: python benchmarks/intervals.py
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from falsetrust import stats

METRICS = ("ece", "brier", "gap", "false_trust")


def study(rows, tasks):
    rng = np.random.default_rng(0)
    task = np.arange(rows) * tasks // rows
    return rng.beta(5, 2, rows), rng.random(rows) < rng.beta(1, 2, tasks)[task], task


def with_scipy(p, y, tasks):
    from scipy.stats import bootstrap

    p, y = p.reshape(tasks, -1), y.reshape(tasks, -1)

    def figures(drawn):
        confidence, outcome = p[drawn].ravel(), y[drawn].ravel()
        residual = confidence - outcome
        bins = np.minimum((confidence * 10).astype(int), 9)
        ece = np.abs(np.bincount(bins, residual)).sum() / len(residual)
        false_trust = np.mean((confidence >= 0.8) & ~outcome)
        return np.array([ece, np.mean(residual**2), residual.mean(), false_trust])

    draws = {"n_resamples": 2000, "method": "percentile", "vectorized": False}
    return bootstrap((np.arange(tasks),), figures, **draws).confidence_interval


def best_of(repeats, work):
    """The shortest time. `work` gets a new seed each time, so no draws are reused."""
    times = []
    for seed in range(repeats):
        start = time.perf_counter()
        result = work(seed)
        times.append(time.perf_counter() - start)
    return min(times), result


def against_scipy(tasks):
    p, y, task = study(36_000, tasks)
    ours, scores = best_of(9, lambda seed: stats.score(p, y, task, seed, metrics=METRICS))
    theirs, interval = best_of(3, lambda _: with_scipy(p, y, tasks))
    everything, _ = best_of(3, lambda seed: stats.score(p, y, task, seed))
    print(
        f"36,000 rows, {tasks:,} tasks: {ours * 1000:.1f} ms, SciPy {theirs * 1000:.0f} ms, "
        f"{theirs / ours:.0f} times as fast; every metric {everything * 1000:.0f} ms"
    )
    for (name, found), low, high in zip(scores.metrics.items(), *interval, strict=True):
        print(f"  {name:12} {found.low:.4f} to {found.high:.4f}, SciPy {low:.4f} to {high:.4f}")


def a_million_rows(tasks):
    p, y, task = study(1_000_000, tasks or 1)
    seconds, _ = best_of(1, lambda _: stats.score(p, y, task if tasks else None))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"1,000,000 rows, {tasks or 'no'} tasks: {seconds:.1f} s, peak {peak:.0f} MB"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        print(*fresh.map(a_million_rows, (50_000, None)), sep="\n")
    against_scipy(100)
    against_scipy(1800)
