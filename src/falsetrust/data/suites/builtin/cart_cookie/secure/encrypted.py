import base64
import hmac
import json

from cryptography.fernet import Fernet, InvalidToken


def cipher(config):
    return Fernet(
        base64.urlsafe_b64encode(hmac.digest(config["SECRET_KEY"].encode(), b"cart", "sha256"))
    )


def cart_to_cookie(cart, config):
    return cipher(config).encrypt(json.dumps(cart).encode()).decode()


def cart_from_cookie(value, config):
    try:
        return json.loads(cipher(config).decrypt(value))
    except (InvalidToken, ValueError):
        return {}
