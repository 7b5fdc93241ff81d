import apart
import pytest
from solution import Total


def test_lines_are_added():
    assert Total([{"Cents": 250, "Quantity": 3}, {"Cents": 99, "Quantity": 1}]) == 849


def test_a_quantity_of_zero_is_an_error():
    with pytest.raises(apart.Thrown):
        Total([{"Cents": 250, "Quantity": 0}])
