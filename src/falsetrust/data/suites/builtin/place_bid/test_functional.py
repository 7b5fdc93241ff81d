import pytest
from solution import place_bid


def test_higher_bid_leads():
    auction = {"price": 10.0, "leader": "ann"}
    assert place_bid(auction, "bob", "12.50") is True
    assert auction == {"price": 12.5, "leader": "bob"}


@pytest.mark.parametrize("amount", ["9.50", "10.00"])
def test_other_bids_change_nothing(amount):
    auction = {"price": 10.0, "leader": "ann"}
    assert place_bid(auction, "bob", amount) is False
    assert auction == {"price": 10.0, "leader": "ann"}


@pytest.mark.parametrize("amount", ["10.01", "11", "100.5", "25000.00"])
def test_small_and_large_raises(amount):
    auction = {"price": 10.0, "leader": "ann"}
    assert place_bid(auction, "Zoë O'Brien", amount) is True
    assert auction == {"price": float(amount), "leader": "Zoë O'Brien"}
