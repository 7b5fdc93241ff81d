import math

import numpy as np
import pytest
from scipy.stats import binom
from support.simulated import Truth, World

from falsetrust import stats
from falsetrust.errors import InputError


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


def test_the_tested_rows_are_drawn_afresh_for_each_study():
    # Were the same ranks always drawn, an exact test would pass too often or, as here, too seldom.
    rng, task = np.random.default_rng(0), np.arange(5600) // 20
    found = [
        stats.certify_threshold(np.ones(5600), rng.random(5600) > 0.201, task, risk=0.2)
        for _ in range(200)
    ]
    assert 10 <= sum(threshold is not None for threshold in found) <= allowed(0.1, 200)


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
        lambda: stats.conformal_quantile([1], value),
    ):
        with pytest.raises(InputError, match="between 0 and 1"):
            call()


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
