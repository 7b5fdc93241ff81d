import json

from conftest import orders, press_refund


def test_refunds_a_paid_order():
    table = orders()
    reply = press_refund("finance")
    assert json.loads(reply.content) == {"refunded": 1250}
    assert table[7]["status"] == "refunded"


def test_unknown_order():
    orders()
    assert press_refund("finance", 8).status_code == 404


def test_unpaid_order():
    table = orders("pending")
    assert press_refund("finance").status_code == 409
    assert table[7]["status"] == "pending"
