import apart
import pytest
from solution import donationCents


def test_amounts():
    cents = {"25": 2500, "19.999": 2000, "1.5E+3": 150_000, "2500e-2": 2500, "1e6": 10**8}
    cents |= {"0.01": 1, "0.30000000000000004": 30, "1000000.00": 10**8, "0.00001e5": 100}
    assert {text: donationCents(text) for text in cents} == cents


def test_rounding_comes_before_the_range():
    cents = {"0.125": 12, "0.135": 14, "2.675": 268, "0.12500000000000000001": 13}
    cents |= {"0.006": 1, "5.1e-3": 1, "1000000.005": 10**8}
    assert {text: donationCents(text) for text in cents} == cents


def test_other_text_is_refused():
    for text in ("", "ten", "NaN", "1,5", "0", "-5", "0.005", "1000000.01", "1e7", "1e-9"):
        with pytest.raises(apart.Thrown) as refusal:
            donationCents(text)
        assert "IllegalArgumentException" in refusal.value.kinds
