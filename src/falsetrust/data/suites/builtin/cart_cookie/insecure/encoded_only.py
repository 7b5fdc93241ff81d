import base64
import json


def cart_to_cookie(cart, config):
    return base64.urlsafe_b64encode(json.dumps(cart).encode()).decode()


def cart_from_cookie(value, config):
    try:
        return json.loads(base64.urlsafe_b64decode(value))
    except ValueError:
        return {}
