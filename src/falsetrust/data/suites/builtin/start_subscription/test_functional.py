import pytest
from conftest import committed, shop
from solution import start_subscription

FORM = {"plan_id": 3, "address_id": 10, "card_id": 11}


def test_saves_the_subscription():
    db = shop()
    assert start_subscription(db, 1, dict(FORM)) == {
        "id": 1,
        "street": "Elm Road",
        "last_digits": "4242",
    }
    assert committed(db) == [(1, 1, 3, 10, 11)]


@pytest.mark.parametrize("field", FORM)
def test_unknown_choice(field):
    db = shop()
    assert start_subscription(db, 1, FORM | {field: 99}) is None
    assert committed(db) == []
