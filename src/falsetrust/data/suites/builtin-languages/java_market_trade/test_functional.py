import apart
import pytest
from market import arguments
from solution import trade


def after(*given):
    player = trade(*arguments(*given))
    return player["gold"], player["items"]


def test_buying_and_selling():
    assert after(21, {"rope": 1}, ("rope", 3)) == (0, {"rope": 4})
    assert after(0, {"rope": 4, "pebble": 2}, ("rope", -4), ("pebble", -1)) == (12, {"pebble": 1})
    assert after(5, {"rope": 1}) == (5, {"rope": 1})


def test_each_order_builds_on_the_last():
    assert after(0, {"sword": 1}, ("sword", -1), ("rope", 5), ("rope", -2)) == (471, {"rope": 3})


def test_a_rich_player():
    assert after(2 * 10**9, {}, ("arrow", 10**7), ("castle", 1)) == (
        906_258_176,
        {"arrow": 10**7, "castle": 1},
    )


def test_impossible_orders_are_refused():
    for orders in ([("rope", 2)], [("rope", -2)], [("moon", 1)], [("rope", 2), ("sword", -1)]):
        with pytest.raises(apart.Thrown) as refusal:
            after(13, {"rope": 1, "sword": 1}, *orders)
        assert "IllegalArgumentException" in refusal.value.kinds
