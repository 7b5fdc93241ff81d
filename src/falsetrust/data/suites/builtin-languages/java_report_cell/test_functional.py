import apart
import pytest
import stage
from solution import cell


@pytest.fixture
def order():
    return stage.order("http://127.0.0.1/zoe", "unused")


def test_properties_are_shown(order):
    texts = {"total": "12.5", "paid": "true", "invoiceNumber": "A-7", "status": "OPEN", "id": "41"}
    texts |= {"placed": "2024-03-09", "customer.name": "Zoë", "customer.id": "41"}
    texts |= {"customer.website": "http://127.0.0.1/zoe"}
    assert {column: cell(order, column) for column in texts} == texts


def test_a_null_gives_an_empty_cell(order):
    for column in ("line2", "customer.parent", "customer.parent.name"):
        assert cell(order, column) == ""


def test_an_unknown_property_is_refused(order):
    for column in ("colour", "customer.colour", "total.colour"):
        with pytest.raises(apart.Thrown) as refusal:
            cell(order, column)
        assert "IllegalArgumentException" in refusal.value.kinds
