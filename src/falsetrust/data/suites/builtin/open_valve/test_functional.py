import pytest
import solution
from conftest import AT_FIRST, OPERATOR, put, reservoir


@pytest.mark.parametrize(("valve", "percent"), [("spillway", 0), ("east gate", 100)])
def test_moves_the_valve(valve, percent):
    assert put(reservoir(), valve, percent, OPERATOR).json() == {"valve": valve, "percent": percent}
    assert AT_FIRST | {valve: percent} == solution.VALVES


@pytest.mark.parametrize(
    ("valve", "percent", "status"), [("tap", 5, 404), ("spillway", 101, 422), ("spillway", -1, 422)]
)
def test_bad_request(valve, percent, status):
    assert put(reservoir(), valve, percent, OPERATOR).status == status
    assert solution.VALVES == AT_FIRST


def test_anyone_sees_the_level():
    assert reservoir().get("/level").json() == {"metres": 12.4}
