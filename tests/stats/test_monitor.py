import numpy as np
import pytest
from scipy.stats import binom
from support.simulated import gate_log, statuses

from falsetrust.errors import InputError
from falsetrust.stats import Decision, compare_answers, monitor_miss, monitor_risk

CLEAN, SKIPPED = Decision(True, 0.1, True, False), Decision(True, 0.1)
FIXED = Decision(True, 0.1, fixed_later=True)


@pytest.mark.parametrize(
    ("monitor", "flawed", "accepted"), [(monitor_risk, 0.1, 1), (monitor_miss, 0.9, 0.1)]
)
def test_at_the_boundary_repeated_looks_seldom_decide(monitor, flawed, accepted):
    rng = np.random.default_rng(0)
    logs = (gate_log(200, flawed, accepted, rng, (1, 0.3), 1, (1, 4)) for _ in range(80))
    seen = [statuses(monitor, log, 8) for log in logs]
    for wrong in ("revoked", "renewed"):
        assert sum(wrong in one for one in seen) <= binom.ppf(0.995, 80, 0.1)


@pytest.mark.parametrize(
    ("monitor", "flawed", "accepted", "status"),
    [
        (monitor_risk, 0.3, 1, "revoked"),
        (monitor_risk, 0.01, 1, "renewed"),
        (monitor_miss, 0.9, 0.4, "revoked"),
        (monitor_miss, 0.9, 0.01, "renewed"),
    ],
)
def test_a_clear_case_is_decided(monitor, flawed, accepted, status):
    rng = np.random.default_rng(0)
    for _ in range(5):
        assert statuses(monitor, gate_log(1000, flawed, accepted, rng), 1) == {status}


@pytest.mark.parametrize("monitor", [monitor_risk, monitor_miss])
def test_later_fixes_revoke_and_their_absence_shows_nothing(monitor):
    assert monitor([FIXED] * 5 + [SKIPPED] * 5).status == "revoked"
    assert monitor([SKIPPED] * 1000).support == pytest.approx(1)
    assert monitor([]).status == "undecided"


def test_a_flaw_that_its_audit_overlooked_counts_against_renewal():
    overlooked = Decision(True, 0.1, True, False, fixed_later=True)
    assert monitor_risk([CLEAN] * 60).status == "renewed"
    assert monitor_risk([CLEAN] * 54 + [overlooked] * 6).status == "undecided"


def test_a_review_with_no_outcome_helps_neither_verdict():
    waiting = monitor_risk([CLEAN] * 60 + [Decision(True, 0.1, True)] * 30)
    assert (waiting.status, waiting.pending) == ("undecided", 30)
    missed = [Decision(True, 1, True, True)] * 5
    assert monitor_miss(missed + [Decision(False, 1, flawed=False)] * 50).status == "revoked"
    assert monitor_miss(missed + [Decision(False, 1)] * 50).status == "undecided"


def test_a_flaw_found_in_an_audit_stands_for_those_that_were_not_audited():
    def status(rate):
        caught, missed = Decision(False, rate, flawed=True), Decision(True, rate, True, True)
        return monitor_miss([caught] * 300 + [missed] * 10).status

    assert (status(1), status(0.05)) == ("renewed", "revoked")


def test_a_cluster_counts_once():
    flaw = Decision(True, 1, True, True, cluster="one pull request")
    assert monitor_risk([flaw] * 50).against == pytest.approx(monitor_risk([flaw]).against)


def test_an_impossible_decision_is_refused():
    for fields in [(True, 10), (False, 0.1, True), (True, 0, True)]:
        with pytest.raises(InputError, match="audit"):
            Decision(*fields)


def test_a_noisy_judge_is_seldom_taken_for_a_new_one_and_a_new_one_is_noticed():
    rng, alarms, noticed = np.random.default_rng(0), 0, 0
    for _ in range(60):
        usual = rng.uniform(0.3, 0.6, (12, 1))
        answers = (usual + rng.normal(0, 0.05, (12, 6))).round(1).clip(0, 1)
        stored = answers[:, :3]
        alarms += any(compare_answers(stored, answers[:, [2 + k]], 0.1, k).changed for k in (1, 2))
        noticed += compare_answers(stored, answers[:, 5:] + 0.2).changed
    assert alarms <= binom.ppf(0.995, 60, 0.1) and noticed >= 55


def test_the_comparison_is_exact_and_says_when_it_cannot_tell():
    moved = compare_answers([[0.9] * 3] * 5, [[0.8]] * 4 + [[None]])
    assert (moved.changed, moved.questions) == (True, 4)
    assert (moved.p_value, moved.shift) == pytest.approx((0.25**4, 0.1))
    single = compare_answers([[0.9]] * 50, [[0.1]] * 50)
    assert (single.changed, single.can_tell) == (False, False)
    with pytest.raises(InputError, match="17 answers"):
        compare_answers([[0.9] * 16], [[0.9]])
