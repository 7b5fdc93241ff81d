"""pass@k against a count, and the dry run's forecast against simulated studies."""

from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

from falsetrust import load_study, stats
from falsetrust.errors import InputError
from falsetrust.stats.planning import BETWEEN_MODELS, WITHIN_TASK
from falsetrust.study import CostEstimate, make_plan


def test_at_k_is_the_share_of_all_subsets_that_hold_an_event():
    rng = np.random.default_rng(0)
    for _ in range(20):
        tasks = [(rng.random(rng.integers(1, 8)) < rng.random()).tolist() for _ in range(5)]
        names = [number for number, events in enumerate(tasks) for _ in events]
        for k in range(1, 9):
            shares = [fmean(map(any, combinations(t, k))) for t in tasks if len(t) >= k]
            found = stats.at_k(np.concatenate(tasks), names, k)
            assert found.value == (pytest.approx(fmean(shares)) if shares else None)
            assert (found.tasks, found.too_few) == (len(shares), 5 - len(shares))


def test_at_k_is_unbiased_and_its_interval_covers_the_truth_by_family():
    rng, found = np.random.default_rng(1), []
    task = np.repeat(np.arange(90), 6)
    for _ in range(150):
        chances = rng.random(30)[task // 3]
        found.append(stats.at_k(rng.random(len(task)) < chances, task, 3, task // 3))
    truth = 1 - 1 / 4  # The mean of 1 - (1 - p) ** 3 for a uniform p.
    assert fmean(each.value for each in found) == pytest.approx(truth, abs=0.012)
    assert fmean(each.low <= truth <= each.high for each in found) >= 0.92
    assert found[0].clusters == 30


def test_at_k_leaves_out_missing_rows_and_refuses_a_bad_k():
    assert stats.at_k([True, None, False], ["a"] * 3, 1).value == 0.5
    assert stats.at_k([False] * 40, list(range(20)) * 2, 2).high > 0.1
    for k in (0, 1.5):
        with pytest.raises(InputError, match="`k`"):
            stats.at_k([True], ["a"], k)


@pytest.mark.parametrize("sizes", [[4] * 100, [1] * 200, [20] * 40, [2] * 50 + [8] * 30])
def test_the_forecast_matches_simulated_studies(sizes):
    planned, rng = stats.precision(sizes), np.random.default_rng(2)
    task = np.repeat(np.arange(len(sizes)), sizes)
    shape = (1 / WITHIN_TASK - 1) / 2
    widths, shown = [], []
    for _ in range(150):
        first, other = rng.beta(shape, shape, (2, len(sizes)))
        second = np.where(rng.random(len(sizes)) < BETWEEN_MODELS, first, other)
        # The better model solves a share of the tasks outright.
        second[rng.random(len(sizes)) < 2 * planned.detectable] = 1
        a, b = (rng.random(len(task)) < chances[task] for chances in (first, second))
        rate = stats.rate(a, task)
        widths.append((rate.high - rate.low) / 2)
        shown.append(stats.rate_difference((b, task), (a, task)).low > 0)
    assert fmean(widths) == pytest.approx(planned.half_width, rel=0.05)
    assert 0.7 <= fmean(shown) <= 0.9


def test_too_few_families_get_no_forecast():
    assert stats.precision([100] * 9) == stats.Precision(9, 900, None, None)


def test_the_dry_run_counts_the_samples_of_a_task_at_temperature_0_as_one():
    study = load_study(models=["openai:m"], tasks=["[a-f]*"], samples=3, temperatures=[0, 1])
    estimate = CostEstimate(make_plan(study))
    estimate.add_study()
    found, words = estimate.as_json()["precision"], estimate.outlook.in_words()
    planned, tasks, samples = found.values()
    count = len(estimate.plan.tasks)
    assert planned["samples"] == 4 * count
    assert (tasks["families"], samples["samples"]) == (2 * planned["families"], 7 * count)
    assert tasks["detectable"] < samples["detectable"] < planned["detectable"]
    assert f"about {100 * planned['half_width']:.1f} points each way" in words
