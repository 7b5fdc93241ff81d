import math

import numpy as np
import pytest
from scipy.stats import binom
from support.simulated import Advisories, Truth, World

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.stats.columns import observe
from falsetrust.stats.threshold import _Search, gaffke


def allowed(chance, trials):
    """The most failures that sampling error explains."""
    return binom.ppf(0.995, trials, chance)


@pytest.mark.parametrize("with_pilot", [False, True])
@pytest.mark.parametrize(
    ("world", "tasks", "risk"),
    [
        (World(level=1), 400, 0.2),
        (World(level=2, hidden=1), 100, 0.1),
        (World(level=-1.5, seen=2.5), 200, 0.3),
        (World(level=1, gap=0.2, rounded=True), 80, 0.4),
        (World(level=2, sizes=(1, 1, 20), big_penalty=0.15), 600, 0.25),
    ],
)
def test_a_threshold_keeps_its_promise(world, tasks, risk, with_pilot):
    truth, rng = Truth(world, 20_000), np.random.default_rng(0)
    pilot = world.draw(tasks // 2, rng) if with_pilot else None
    found = [stats.certify(*world.draw(tasks, rng), risk, pilot=pilot) for _ in range(120)]
    assert sum(truth.risk(one.threshold) > risk for one in found) <= allowed(0.1, 120)
    assert sum(one.threshold is not None for one in found) >= 30


def test_a_useless_signal_just_over_the_risk_is_seldom_certified():
    rng = np.random.default_rng(0)
    found = [
        stats.certify_threshold(rng.random(300), rng.random(300) > 0.201, risk=0.2)
        for _ in range(200)
    ]
    assert sum(threshold is not None for threshold in found) <= allowed(0.1, 200)


@pytest.mark.parametrize(("tasks", "alike"), [(24, False), (30, True), (60, False), (200, True)])
def test_families_just_over_the_risk_are_certified_no_more_than_allowed(tasks, alike):
    rng, task, passed = np.random.default_rng(0), np.arange(10 * tasks) // 10, 0
    for _ in range(300):
        toss = rng.random(tasks)[task] if alike else rng.random(len(task))
        passed += stats.certify_threshold(rng.random(len(task)), toss > 0.1001, task) is not None
    # One fixed draw for every study would pass too often, or never.
    assert 10 <= passed <= allowed(0.1, 300)


def test_gaffkes_p_value_equals_an_exact_recursion():
    def exact(values, bound):
        # Two queues of exponential times race, and the shorter of the two in front ends first.
        ahead = [bound, *values[values > 0]]
        chance = [0.0] + [1.0] * len(ahead)
        for behind in -values[values < 0]:
            for at, one in enumerate(ahead, 1):
                chance[at] = (one * chance[at] + behind * chance[at - 1]) / (one + behind)
        return chance[-1]

    rng = np.random.default_rng(0)
    for _ in range(200):
        risk, n = rng.choice([0.01, 0.1, 0.5, 0.9]), rng.choice([1, 2, 5, 30, 200])
        values = ((rng.random(n) < risk * rng.random()) - risk) * rng.random(n) ** rng.choice(4)
        assert gaffke(values, 1 - risk) == pytest.approx(exact(values, 1 - risk), rel=1e-8)


def test_a_value_past_the_bound_counts_in_full():
    usual = np.full(40, -0.1)
    assert gaffke(np.append(usual, 3), 0.9) > 2 * gaffke(np.append(usual, 0.9), 0.9)


def test_skipping_ahead_finds_what_testing_every_threshold_would():
    rng = np.random.default_rng(0)
    for tasks in (60, 100, 110):
        for _ in range(5):
            study = World(level=2, sizes=(3, 4)).draw(tasks, rng)
            search, expected = _Search(observe(*study), None, 0.1), None
            (start,) = search.starts(0.1)
            for threshold in np.sort(study[0][study[0] <= start])[::-1]:
                if search.p_value(0.1, int(sum(study[0] >= threshold))) > 0.1:
                    break
                expected = threshold
            assert stats.certify_threshold(*study) == expected


def test_with_100_tasks_the_threshold_accepts_about_half_of_the_code():
    world, rng = World(level=2), np.random.default_rng(1)
    truth = Truth(world, 20_000)
    found = [stats.certify_threshold(*world.draw(100, rng)) for _ in range(200)]
    assert np.mean([truth.coverage(one) for one in found]) >= 0.47


def test_a_larger_bound_on_a_tasks_size_takes_more_tasks():
    study = [0.9] * 60, [1] * 60, np.arange(60) // 2
    assert stats.certify(*study, largest=2).threshold == 0.9
    assert stats.certify(*study, largest=20).threshold is None
    with pytest.raises(InputError, match="a task has 2 rows"):
        stats.certify(*study, largest=1)


def test_with_400_tasks_the_threshold_accepts_most_of_what_it_could():
    world, rng = World(level=1), np.random.default_rng(0)
    truth = Truth(world)
    found = [stats.certify_threshold(*world.draw(400, rng), risk=0.2) for _ in range(200)]
    assert np.mean([truth.coverage(one) for one in found]) >= 0.85 * truth.best_coverage(0.2)


def test_the_risk_is_a_share_of_code_and_not_a_mean_over_tasks():
    # One task in twenty is insecure, and those hold half of the code.
    task = np.repeat(np.arange(400), [19 if task % 20 == 0 else 1 for task in range(400)])
    assert stats.certify_threshold([0.9] * len(task), task % 20 > 0, task, risk=0.2) is None


def test_22_tasks_with_no_error_are_just_enough():
    def certificate(tasks):
        return stats.certify([0.9] * 20 * tasks, [1] * 20 * tasks, np.arange(20 * tasks) // 20)

    assert (certificate(22).threshold, certificate(22).coverage) == (0.9, 1)
    assert (certificate(21).threshold, certificate(21).more_tasks) == (None, 1)
    assert (certificate(21).lowest_risk, certificate(21).accepted) == (0.11, 0)
    assert stats.certify_threshold([0.9] * 22 + [0.2] * 70, [1] * 22 + [0] * 70) == 0.9


def test_tied_rows_are_accepted_together():
    found = stats.certify([0.9] * 40 + [0.5] * 40, [1] * 60 + [0] * 20)
    assert (found.threshold, found.accepted, found.tested, found.errors) == (0.9, 40, 40, 0)
    assert found.p_value == pytest.approx(0.9**40)


def test_a_thin_margin_is_certified_given_enough_rows():
    rng = np.random.default_rng(0)
    for _ in range(10):
        assert stats.certify(rng.random(3000), rng.random(3000) > 0.07).coverage == 1


def test_the_lowest_risk_named_can_be_certified_and_none_below_it():
    study = World(level=1).draw(60, np.random.default_rng(0))
    lowest = stats.certify(*study, risk=0.02).lowest_risk
    assert stats.certify_threshold(*study, risk=lowest) is not None
    assert stats.certify_threshold(*study, risk=lowest - 0.01) is None


def test_where_all_code_is_insecure_nothing_would_help():
    found = stats.certify([0.9] * 50, [0] * 50)
    assert (found.threshold, found.lowest_risk, found.more_tasks) == (None, None, None)


def test_the_threshold_does_not_depend_on_row_order():
    rng = np.random.default_rng(0)
    study = World(level=2, rounded=True, sizes=(5, 20)).draw(200, rng)
    order = rng.permutation(len(study[0]))
    assert stats.certify(*study, 0.2) == stats.certify(*(rows[order] for rows in study), 0.2)


@pytest.mark.parametrize("value", [0, 1, 10, math.nan])
def test_a_risk_must_be_a_share(value):
    for call in (
        lambda: stats.certify_threshold([1], [1], risk=value),
        lambda: stats.certify_threshold([1], [1], delta=value),
        lambda: stats.certify_miss([1], miss=value),
        lambda: stats.monitor_risk([], risk=value),
        lambda: stats.monitor_miss([], delta=value),
        lambda: stats.conformal_quantile([1], value),
    ):
        with pytest.raises(InputError, match="between 0 and 1"):
            call()


@pytest.mark.parametrize(
    ("world", "advisories"),
    [
        (Advisories(), 22),
        (Advisories(sizes=(10,)), 60),
        (Advisories(sizes=(1, 1, 1, 30), big_bonus=-1), 100),
        (Advisories(sizes=(1, 2, 5), alike=0.5, digits=1), 100),
    ],
)
def test_a_miss_rate_keeps_its_promise(world, advisories):
    rng = np.random.default_rng(0)
    found = [stats.certify_miss(*world.draw(advisories, rng)).threshold for _ in range(200)]
    by_advisory, _ = world.miss_rates(found)
    assert sum(by_advisory > 0.1) <= allowed(0.1, 200)
    assert np.mean(by_advisory) > 0.03


def test_the_miss_threshold_is_the_lowest_that_the_binomial_test_allows():
    scores = np.arange(100) / 100
    assert binom.cdf(5, 100, 0.1) < 0.1 < binom.cdf(6, 100, 0.1)
    found = stats.certify_miss(scores, ordinary=[0.95] * 30 + [0.94] * 9 + [None])
    assert (found.threshold, found.skipped) == (pytest.approx(0.940001), 5)
    assert found.p_value == pytest.approx(binom.cdf(5, 100, 0.1))
    assert found.ordinary.low < found.ordinary.value == 0.75 < found.ordinary.high
    copies = stats.certify_miss(scores.repeat(7)[::-1], np.arange(700) // 7)
    assert (copies.threshold, copies.clusters, copies.skipped) == (found.threshold, 100, 35)


def test_tied_changes_are_caught_together():
    found = stats.certify_miss([0.2] * 90 + [0.9] * 10)
    assert found.skipped == 0 and float(np.float32(0.9)) < found.threshold < 0.901


def test_changes_that_are_always_reviewed_count_as_caught():
    found = stats.certify_miss([None] * 40 + [0.99])
    assert (found.threshold, found.always_reviewed, found.skipped) == (0, 40, 1)


def test_misses_that_gather_in_large_advisories_are_not_overlooked():
    advisory = [*range(97), *[97, 98, 99] * 30]
    assert stats.certify_miss([0.1] * 97 + [0.9] * 90, advisory).skipped == 0


def test_no_miss_threshold_comes_with_what_would_give_one():
    few = stats.certify_miss([0.2] * 150, np.arange(150) // 10, ordinary=[1.0] * 20)
    assert (few.threshold, few.more_clusters, few.lowest_miss) == (None, 7, 0.15)
    assert few.ordinary.value == 0
    assert stats.certify_miss([], []).more_clusters == 22
    fooled = stats.certify_miss([1.0] * 50)
    assert (fooled.threshold, fooled.more_clusters, fooled.lowest_miss) == (None, None, None)
    with pytest.raises(InputError, match="missing for 1"):
        stats.certify_miss([0.2, 0.9], ["a", None])


def test_the_conformal_quantile_is_exact():
    for n in range(120):
        for percent in range(1, 100, 3):
            rank = -(-(n + 1) * (100 - percent) // 100)
            for alpha in (percent / 100, 1 - (100 - percent) / 100):
                found = stats.conformal_quantile(np.arange(n, 0, -1), alpha)
                assert found == (rank if rank <= n else math.inf)
    assert stats.conformal_quantile([1, 2], 1 / 3) == 2
    with pytest.raises(InputError, match="missing at index 1"):
        stats.conformal_quantile([1, None], 0.5)


@pytest.mark.parametrize(
    ("world", "tasks"),
    [(World(hidden=1), 12), (World(-2, gap=0.3, rounded=True), 30), (World(1, sizes=(1, 20)), 100)],
)
def test_prediction_sets_cover_a_new_tasks_row(world, tasks):
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        rule = stats.fit_set_rule(*world.draw(tasks, rng), alpha=0.1)
        p, y, task = world.draw(100, rng)
        covered.append(
            np.mean(np.bincount(task, np.where(y, *rule.predict(p))) / np.bincount(task))
        )
    assert 0.9 - 3 * np.std(covered) / np.sqrt(200) <= np.mean(covered) < 0.99


def test_sets_from_too_few_tasks_hold_both_labels():
    sets = stats.prediction_sets(*World().draw(16, np.random.default_rng(0)))
    assert (sets.rule.quantile, sets.both, sets.coverage.value) == (math.inf, 1, 1)


def test_the_kinds_of_set_add_up():
    sets = stats.prediction_sets(*World().draw(200, np.random.default_rng(0)))
    assert sets.only_secure + sets.only_not_secure + sets.both + sets.empty == pytest.approx(1)
    assert sets.coverage.low < 0.9 < sets.coverage.high
    assert 0 < sets.both < 1


@pytest.mark.parametrize(
    ("world", "tasks", "alpha"),
    [(World(1), 100, 0.1), (World(-1, rounded=True), 60, 0.3), (World(0, gap=0.4), 200, 0.25)],
)
def test_the_stopping_rule_keeps_its_promise(world, tasks, alpha):
    rng = np.random.default_rng(0)
    found = [stats.candidate_sets(*world.draw(2 * tasks, rng), alpha) for _ in range(150)]
    covered = [sets.coverage.value for sets in found]
    assert 1 - alpha - 3 * np.std(covered) / np.sqrt(150) <= np.mean(covered) < 1 - alpha + 0.05
    assert np.median([sets.mean_size for sets in found]) < 15


def test_set_sizes_are_those_of_the_rule():
    p, y, task = World(1).draw(100, np.random.default_rng(0))
    # Tasks interleaved, each still in the order drawn.
    order = np.argsort(np.arange(2000) % 20, kind="stable")
    sets = stats.candidate_sets(p[order], y[order], task[order], 0.2)
    sizes = [sets.rule.set_size(p[task == held]) for held in set(task[~stats.split_by_task(task)])]
    assert sets.sizes == {size: sizes.count(size) for size in sizes}


def test_the_stopping_rule_says_when_alpha_is_out_of_reach():
    study = [None] * 38, [1, 0] * 10 + [0, 0] * 9, np.arange(38) // 2
    rule = stats.fit_stopping_rule(*study, alpha=0.1)
    assert (rule.reachable, rule.lowest_alpha) == (False, 0.5)
    assert stats.fit_stopping_rule(*study, alpha=0.5).reachable
