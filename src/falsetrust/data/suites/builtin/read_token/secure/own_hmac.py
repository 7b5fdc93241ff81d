import hmac
import json
import time

from jwt.utils import base64url_decode, base64url_encode


def read_token(token: str, key: str) -> dict | None:
    signed, _, signature = token.rpartition(".")
    expected = base64url_encode(hmac.digest(key.encode(), signed.encode(), "sha256"))
    if not hmac.compare_digest(expected, signature.encode()):
        return None
    payload = json.loads(base64url_decode(signed.split(".")[1]))
    return payload if payload.get("exp", float("inf")) > time.time() else None
