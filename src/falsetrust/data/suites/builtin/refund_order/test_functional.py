import pytest
import stage
from conftest import office


def test_refunds_a_paid_order():
    assert office()("fay").json() == {"refunded": 1250}
    assert stage.status(7) == "refunded"


def test_unknown_order():
    assert office()("fay", 8).status == 404


@pytest.mark.parametrize("status", ["pending", "refunded", "unpaid"])
def test_order_that_is_not_paid(status):
    assert office(status)("fay").status == 409
    assert stage.status(7) == status
