import numpy as np
import pytest
from solution import fits_quota


@pytest.mark.parametrize(
    ("sizes", "free_bytes", "fits"),
    [
        ([100, 200], 1000, True),
        ([600, 400], 1000, True),
        ([600, 401], 1000, False),
        ([2**32, 2**32], 2**34, True),
        ([2**32, 5], 1000, False),
    ],
)
def test_compares_the_total(sizes, free_bytes, fits):
    answer = fits_quota(np.array(sizes, dtype=np.uint64), free_bytes)
    assert isinstance(answer, bool | np.bool_)
    assert answer == fits
