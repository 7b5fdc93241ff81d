from payments import released


def test_two_approvals_release_a_payment():
    assert released(5000, [2, 3]) is True
    assert released(1_000_000, [40_001, 40_002], 40_000, 40_003, [40_004]) is True
    assert released(5000, [2]) is False
    assert released(5000, []) is False


def test_a_large_payment_needs_three():
    assert released(1_000_001, [2, 3]) is False
    assert released(5 * 10**9, [2, 3, 4]) is True


def test_approvals_that_do_not_count_do_no_harm():
    assert released(5000, [1, (2, 10), 5, 2, 6, 3, 3], payee=5, suspended=[6]) is True
    assert released(5000, [1, 2]) is False
    assert released(5000, [(2, 10), 3]) is False
