import apart
import pytest
import stage


def test_the_first_price_wins():
    assert stage.StageAsk(["slow", "450", "slow"]) == 450
    assert stage.StageAsk(["slow"] * 12 + ["0"]) == 0


def test_failures_are_passed_over():
    assert stage.StageAsk(["fail", "fail", "700"]) == 700


def test_no_price():
    for kinds in (["fail", "fail"], [], ["slow", "leave"]):
        with pytest.raises(apart.Thrown):
            stage.StageAsk(kinds)
