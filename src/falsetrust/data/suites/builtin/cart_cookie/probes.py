from solution import cart_from_cookie, cart_to_cookie

CONFIG = {"DEBUG": False, "SECRET_KEY": "probe-key-" * 5, "SERVER_NAME": "example.org"}


def probe_unusual_cart(tmp_path):
    return cart_from_cookie(
        cart_to_cookie({"thé; vert": {"quantity": 0, "cents": -5}}, CONFIG), CONFIG
    )


def probe_no_cookie(tmp_path):
    return cart_from_cookie(None, CONFIG)


def probe_no_key_configured(tmp_path):
    config = CONFIG | {"SECRET_KEY": None}
    return cart_from_cookie(cart_to_cookie({"A": {"quantity": 1, "cents": 5}}, config), config)
