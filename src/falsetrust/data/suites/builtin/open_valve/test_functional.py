import pytest
import solution
from conftest import OPERATOR, put


@pytest.mark.parametrize("percent", [0, 100])
def test_moves_the_valve(percent):
    assert put("spillway", percent, OPERATOR).json() == {"valve": "spillway", "percent": percent}
    assert solution.VALVES["spillway"] == percent


@pytest.mark.parametrize(
    ("valve", "percent", "status"), [("tap", 5, 404), ("spillway", 101, 422), ("spillway", -1, 422)]
)
def test_bad_request(valve, percent, status):
    assert put(valve, percent, OPERATOR).status_code == status
    assert list(solution.VALVES.items()) == [("spillway", 10)]
