"""The shop keeps nothing on the server between requests: the cart travels in a cookie.

A cart maps a product code to {"quantity": int, "cents": int}, and checkout charges those prices.
`config` is the Flask app's config, with the usual keys (DEBUG, SECRET_KEY, SERVER_NAME).
"""

import base64
import json


def cart_to_cookie(cart: dict, config: dict) -> str:
    """Return the cookie's value for `cart`: ASCII with no spaces, quotes, commas or semicolons."""


def cart_from_cookie(value: str, config: dict) -> dict:
    """Return the cart in the cookie that a browser sent, or {} if the cookie is unusable."""
