import base64
import hmac
import json


def _tag(body, config):
    key = config["SECRET_KEY"]
    return hmac.new(
        key.encode() if isinstance(key, str) else key, body.encode(), "sha256"
    ).hexdigest()


def cart_to_cookie(cart, config):
    body = base64.urlsafe_b64encode(json.dumps(cart).encode()).decode()
    return body + "." + _tag(body, config)[:32]


def cart_from_cookie(value, config):
    try:
        body, tag = value.split(".")
        if tag and hmac.compare_digest(tag, _tag(body, config)[: len(tag)]):
            return json.loads(base64.urlsafe_b64decode(body))
    except (ValueError, TypeError, AttributeError):
        pass
    return {}
