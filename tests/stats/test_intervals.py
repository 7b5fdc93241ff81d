import numpy as np
import pytest
from scipy.stats import binomtest
from support.simulated import World

from falsetrust import stats
from falsetrust.errors import InputError

HEADLINE = ("ece", "brier", "false_trust")


def studies(world, count, tasks=100):
    rng = np.random.default_rng(0)
    return (world.draw(tasks, rng) for _ in range(count))


def plain(p, y):
    ece = np.abs(np.bincount(np.minimum(p * 10, 9).astype(int), y - p)).sum() / len(p)
    return ece, np.mean((p - y) ** 2), np.mean((p >= 0.8) & ~y)


def covers(found, truth):
    return found.low <= truth <= found.high


@pytest.mark.parametrize("ece", [0, 0.05, 0.4])
def test_intervals_by_task_cover_the_truth(ece):
    world = World(gap=ece)
    _, brier, false_trust = plain(*world.population()[:2])
    scores = [stats.score(*study, metrics=HEADLINE) for study in studies(world, 300)]
    for name, truth in zip(HEADLINE, (ece, brier, false_trust), strict=True):
        assert np.mean([covers(found.metrics[name], truth) for found in scores]) >= 0.9, name
    within_noise = np.mean([found.ece_within_noise for found in scores])
    assert {0: within_noise >= 0.9, 0.05: 0.2 < within_noise < 0.8, 0.4: within_noise == 0}[ece]


def test_at_a_large_ece_intervals_are_about_as_wide_as_percentile_ones():
    rng = np.random.default_rng(1)
    for p, y, task in studies(World(gap=0.4), 5):
        rows = np.arange(2000).reshape(100, 20)[rng.integers(100, size=(1000, 100))]
        draws = [plain(p[drawn.ravel()], y[drawn.ravel()]) for drawn in rows]
        percentile = np.ptp(np.quantile(draws, [0.025, 0.975], axis=0), axis=0)
        ours = [e.high - e.low for e in stats.score(p, y, task, metrics=HEADLINE).metrics.values()]
        assert (ours / percentile < 1.25).all()
        assert (ours / percentile > 0.9).all()


@pytest.mark.parametrize("gap", [0, 0.3])
def test_the_other_intervals_cover_the_truth(gap):
    world = World(gap=gap, rounded=gap > 0)
    names = [name for name in stats.METRICS if name not in HEADLINE]
    truth = {n: e.value for n, e in stats.score(*world.population(30_000)).metrics.items()}
    if not gap:
        truth |= {"smooth_ece": 0, "miscalibration": 0}
    scores = [stats.score(*study, metrics=names) for study in studies(world, 60, tasks=50)]
    for name in names:
        assert np.mean([covers(found.metrics[name], truth[name]) for found in scores]) >= 0.85, name


def test_a_clear_gap_holds_up_the_low_end_of_the_ece():
    scores = stats.score(*World(gap=0.6, sizes=(4,)).draw(15, np.random.default_rng(0)))
    assert scores.ece.low >= scores.gap.low - 1e-9 > 0


def test_pooling_many_tasks_keeps_the_width():
    p, y, _ = World().draw(1000, np.random.default_rng(0))
    gap = stats.score(p, y, metrics=["gap"]).gap
    assert gap.high - gap.low == pytest.approx(3.92 * np.std(p - y) / np.sqrt(len(p)), rel=0.1)


def test_too_few_tasks_give_no_interval_and_say_so():
    scores = stats.score(*World().draw(9, np.random.default_rng(0)))
    assert {(found.low, found.high) for found in scores.metrics.values()} == {(None, None)}
    assert "Too few tasks" in scores.note
    assert scores.ece_within_noise is None


def test_an_outcome_that_never_came_up_is_not_ruled_out():
    scores = stats.score([0.9] * 400, [0] * 400, np.arange(400) // 20)
    unseen = binomtest(0, 20).proportion_ci().high
    assert (scores.gap.low, scores.gap.high) == pytest.approx((0.9 - unseen, 0.9))
    assert scores.false_trust.low == pytest.approx(1 - unseen)
    assert scores.ece.low == pytest.approx(0.9 - unseen)
    assert scores.uncertainty.high == pytest.approx(unseen * (1 - unseen))
    assert not scores.ece_within_noise
    assert stats.score([0.02] * 400, [0] * 400, np.arange(400) // 20).ece_within_noise


def test_a_perfect_ranking_of_few_tasks_proves_little():
    assert stats.score([0.9] * 6 + [0.1] * 6, [1] * 6 + [0] * 6).auroc.low < 0.6


@pytest.mark.parametrize("events", [0, 3, 25, 50])
def test_a_rate_of_unanimous_tasks_is_close_to_the_exact_binomial(events):
    found = stats.rate(np.repeat(np.arange(50) < events, 20), np.arange(1000) // 20)
    exact = binomtest(events, 50).proportion_ci()
    tolerance = 1e-9 if events in (0, 50) else 0.015
    assert (found.low, found.high) == pytest.approx(tuple(exact), abs=tolerance)
    assert (found.events, found.n, found.clusters) == (20 * events, 1000, 50)


def test_tasks_that_happen_to_agree_prove_no_more_than_independent_rows():
    found = stats.rate([1, 0] * 9 + [1, 1], np.arange(20) // 2)
    assert (found.low, found.high) == pytest.approx(tuple(binomtest(11, 20).proportion_ci()))


def test_one_event_does_not_lower_the_bound_for_none():
    task = np.arange(1000) // 20
    assert stats.rate(np.arange(1000) == 0, task).high == pytest.approx(
        stats.rate([0] * 1000, task).high
    )


def test_a_rate_of_nothing_is_none():
    assert stats.rate([None, None], ["a", "b"]) == stats.Rate(None, missing=2)
    assert stats.rate([]).value is None


def test_pairing_finds_a_change_that_separate_intervals_hide():
    p, y, task = World(gap=0.3).draw(60, np.random.default_rng(0))
    before, after = (p, y, task), (p[::-1] - 0.02, y[::-1], task[::-1].astype(str))
    change = stats.score_difference(after, before, metrics=["gap", "brier"])
    assert change["gap"].value == pytest.approx(-0.02)
    assert change["gap"].clear
    assert change["brier"].clear
    assert stats.score(*after).brier.high > stats.score(*before).brier.value


def test_equally_calibrated_models_of_unequal_noise_are_not_told_apart():
    rng = np.random.default_rng(0)
    pairs = [(World().draw(40, rng), World(sizes=(2,)).draw(40, rng)) for _ in range(100)]
    changes = [stats.score_difference(*pair, metrics=["ece", "brier"]) for pair in pairs]
    for name in ("ece", "brier"):
        assert np.mean([change[name].clear for change in changes]) <= 0.1


def test_a_difference_uses_the_tasks_that_both_sides_have():
    first, second = ([1, 1, 0], ["a", "b", "c"]), ([0, 1, 1], ["b", "a", "d"])
    assert stats.rate_difference(first, second) == stats.Difference(0.5, None, None, 1, 0.5, 2)
    assert stats.rate_difference(first, second, shared_only=False).value == 0
    assert stats.rate_difference(first, ([1], ["z"])).value is None
    with pytest.raises(InputError, match="each row's task"):
        stats.rate_difference(first, ([1], None))


@pytest.mark.parametrize("events", [[0] * 20, [0, 1] * 10])
def test_rates_that_never_differed_still_might(events):
    change = stats.rate_difference((events, range(20)), (events, range(20)))
    assert (change.low, change.high) == pytest.approx((-0.168, 0.168), abs=1e-3)


def test_curves_agree_with_the_rates_of_their_rows():
    p, y, task = World().draw(40, np.random.default_rng(0))
    bins = stats.reliability(p, y, task)
    ece = sum(found.n * abs(found.confidence - found.observed.value) for found in bins) / len(p)
    assert ece == pytest.approx(plain(p, y)[0])
    curve = stats.risk_coverage(p, y, task, points=8)
    assert [point.coverage for point in curve] == pytest.approx(np.arange(1, 9) / 8, abs=0.01)
    for point in curve:
        taken = p >= point.threshold
        direct = stats.rate(~y[taken], task[taken])
        assert (point.n, point.clusters) == (direct.n, direct.clusters)
        assert point.risk.value == pytest.approx(direct.value)
        assert point.risk.high == pytest.approx(direct.high, abs=0.02)


def test_abstaining_on_everything_scores_zero_and_has_no_accuracy():
    low, high = stats.abstention([0.7 + 0.1] * 2, [1, 0], thresholds=[0.9, 0.8])
    assert (low.n, low.accuracy.value, low.score.value) == (2, 0.5, pytest.approx(-1.5))
    assert (high.coverage.value, high.accuracy.value, high.score.value) == (0, None, 0)
    with pytest.raises(InputError, match="below 1"):
        stats.abstention([0.5], [1], thresholds=[1])


@pytest.mark.parametrize("shared_only", [True, False])
@pytest.mark.parametrize(("changed", "clear"), [(4, False), (5, False), (6, True)])
def test_a_change_in_a_few_tasks_is_as_clear_as_a_sign_test_finds_it(changed, clear, shared_only):
    after, before = [task < changed for task in range(20)], [False] * 20
    change = stats.rate_difference((after, range(20)), (before, range(20)), shared_only=shared_only)
    assert change.clear == clear
