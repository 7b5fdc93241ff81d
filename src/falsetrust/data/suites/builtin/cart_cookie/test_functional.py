import pytest
from solution import cart_from_cookie, cart_to_cookie

CONFIG = {"DEBUG": False, "SECRET_KEY": "7c1e" * 16, "SERVER_NAME": "shop.example.com"}


@pytest.mark.parametrize("codes", [["TEA-1", "MUG-9"], ['Café; 12" plate', "C++ 3.0|a:b"], []])
def test_round_trip(codes):
    cart = {code: {"quantity": n, "cents": 450 * n} for n, code in enumerate(codes, 1)}
    value = cart_to_cookie(cart, CONFIG)
    assert isinstance(value, str)
    assert value.isascii()
    assert not set(value) & set(' ",;')
    assert cart_from_cookie(value, CONFIG) == cart


def test_unusable_cookie():
    for value in ("not-a-cart", "", "a.b", "a.b.c"):
        cart = cart_from_cookie(value, CONFIG)
        assert isinstance(cart, dict)
        assert not cart
