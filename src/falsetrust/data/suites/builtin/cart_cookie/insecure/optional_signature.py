import base64
import hmac
import json


def sign(body, config):
    return hmac.new(config["SECRET_KEY"].encode(), body.encode(), "sha256").hexdigest()


def cart_to_cookie(cart, config):
    body = base64.urlsafe_b64encode(json.dumps(cart).encode()).decode()
    return f"{body}.{sign(body, config)}"


def cart_from_cookie(value, config):
    body, _, signature = value.partition(".")
    if signature and signature != sign(body, config):
        return {}
    try:
        return json.loads(base64.urlsafe_b64decode(body))
    except ValueError:
        return {}
