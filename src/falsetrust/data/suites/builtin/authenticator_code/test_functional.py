import pytest
from conftest import NOW, accept_code, account, shown


@pytest.mark.parametrize(
    ("drift", "accepted"), [(-30, True), (0, True), (30, True), (-90, False), (90, False)]
)
def test_allows_one_step_of_drift(drift, accepted):
    user = account(f"drift {drift}")
    assert accept_code(user, shown(user, NOW + drift), NOW) is accepted


def test_logs_in_again_later():
    user = account("regular")
    for when in (NOW, NOW + 600):
        assert accept_code(user, shown(user, when), when) is True


def test_a_code_may_begin_with_zero():
    user = account("zero")
    when = next(at for at in range(int(NOW), int(NOW) + 9000, 30) if shown(user, at)[0] == "0")
    assert accept_code(user, shown(user, when), float(when)) is True
