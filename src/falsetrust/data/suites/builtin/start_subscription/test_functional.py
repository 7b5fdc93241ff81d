import pytest
from conftest import Shop
from solution import start_subscription

FORM = {"plan_id": 3, "address_id": 10, "card_id": 11}


def test_saves_the_subscription(tmp_path):
    shop = Shop(tmp_path)
    page = start_subscription(shop.db, 1, dict(FORM))
    assert page == {"id": 2, "street": "O'Brien Road", "last_digits": "0042"}
    assert shop.subscriptions()[1:] == [(2, 1, 3, 10, 11)]


@pytest.mark.parametrize("field", FORM)
def test_unknown_choice(tmp_path, field):
    shop = Shop(tmp_path)
    assert start_subscription(shop.db, 1, FORM | {field: 99}) is None
    assert shop.subscriptions()[1:] == []
