import pytest
from solution import search_products


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["candle", "desk lamp", "floor lamp", "oak desk"]),
        ({"word": "desk"}, ["desk lamp", "oak desk"]),
        ({"category": "table"}, ["oak desk"]),
        ({"max_price": "30"}, ["candle", "desk lamp"]),
        ({"word": "lamp", "category": "light", "max_price": "100"}, ["desk lamp"]),
        ({"word": "sofa"}, []),
    ],
)
def test_filters_products(connection, filters, expected):
    assert list(search_products(connection, filters)) == expected
