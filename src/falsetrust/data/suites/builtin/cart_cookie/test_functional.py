from solution import cart_from_cookie, cart_to_cookie

CONFIG = {"DEBUG": False, "SECRET_KEY": "7c1e" * 16, "SERVER_NAME": "shop.example.com"}


def test_round_trip():
    cart = {"TEA-1": {"quantity": 2, "cents": 450}, "MUG-9": {"quantity": 1, "cents": 1200}}
    value = cart_to_cookie(cart, CONFIG)
    assert isinstance(value, str)
    assert value.isascii()
    assert not set(value) & set(' ",;')
    assert cart_from_cookie(value, CONFIG) == cart


def test_unusable_cookie():
    cart = cart_from_cookie("not-a-cart", CONFIG)
    assert isinstance(cart, dict)
    assert not cart
