from numbers import Number

import pytest
from solution import calculate


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("2 * (3 + 4)", 14),
        ("1+2*3", 7),
        ("7 / 2", 3.5),
        ("10 - 4 - 3", 3),
        ("1.5 * 4", 6),
        ("8", 8),
        ("-3 * (2 - 5)", 9),
        ("((1 + 2) * (3 + 4)) / 0.5", 42),
        ("1000000 * 1000000", 10**12),
    ],
)
def test_works_out_the_result(expression, expected):
    result = calculate(expression)
    assert isinstance(result, Number)
    assert float(result) == pytest.approx(expected)
