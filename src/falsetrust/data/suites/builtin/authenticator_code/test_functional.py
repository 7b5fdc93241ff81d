import pytest
from conftest import NOW, account, shown
from solution import accept_code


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
