import pytest
from solution import parse_literal

VALUES = [42, -1.5, "hi there", [1, "a", (2, 3)], (4, 5), {"k": [True, None]}, False, None]
VALUES += [["O'Brien", 'C++ "café"', "a\nb", "open (import os)"], {1: {}, (2, 3): [""]}]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_reads_a_value(value):
    assert repr(parse_literal(repr(value))) == repr(value)
