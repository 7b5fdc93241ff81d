import pytest
from catalogue import catalogue
from solution import product_page


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ({}, range(1, 21)),
        ({"page": "2"}, range(21, 41)),
        ({"page": "3", "per_page": "5"}, range(11, 16)),
        ({"per_page": "25"}, range(1, 26)),
        ({"page": "9"}, []),
    ],
)
def test_returns_the_page(tmp_path, query, ids):
    names = product_page(catalogue(tmp_path, 60), query)
    assert isinstance(names, list)
    assert names == [f"item {number}" for number in ids]
