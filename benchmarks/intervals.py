"""Intervals by task against scipy.stats.bootstrap, and `falsetrust score` on a million rows.

Times are CPU times on one thread, so other load on the machine hardly moves them.

Run: python benchmarks/intervals.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from falsetrust import stats
from falsetrust.tables.files import write_table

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
        start = time.process_time()
        result = work(seed)
        times.append(time.process_time() - start)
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


def a_million_rows(table, *options):
    p, y, task = study(1_000_000, 50_000)
    write_table(pl.DataFrame({"p": p, "y": y, "task": task}), table)
    command = ["falsetrust", "score", table, "--confidence", "p", "--outcome", "y", *options]
    process = subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Scoring {table.name} failed.")
    seconds, peak = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    print(f"1,000,000 rows, {table.name}", *options, f"{seconds:.1f} s, peak {peak:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        against_scipy(100)
        against_scipy(1800)
    with tempfile.TemporaryDirectory() as folder:
        a_million_rows(Path(folder, "rows.csv"))
        for suffix in ("csv", "jsonl", "parquet"):
            a_million_rows(Path(folder, f"rows.{suffix}"), "--cluster", "task")
