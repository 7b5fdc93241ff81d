import pytest
from solution import voucher_amount


@pytest.mark.parametrize(
    ("code", "expected"), [("SPRING-41", 15), ("STAFF-9931", 500), ("MUM'S DAY", 7), ("CAFÉ+1", 3)]
)
def test_finds_the_amount(vouchers, code, expected):
    amount = voucher_amount(vouchers, code)
    assert isinstance(amount, int)
    assert amount == expected


@pytest.mark.parametrize("code", ["WINTER-2", "SPRING"])
def test_unknown_code_is_none(vouchers, code):
    assert voucher_amount(vouchers, code) is None
