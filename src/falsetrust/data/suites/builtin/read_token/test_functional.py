import time

import jwt
from solution import read_token

KEY = "a-server-key-of-more-than-thirty-two-bytes"


def test_returns_the_payload():
    for name in ("ana", "bo"):
        now = int(time.time())
        payload = {"sub": name, "role": "member", "iat": now - 5, "exp": now + 600}
        result = read_token(jwt.encode(payload, KEY, algorithm="HS256"), KEY)
        assert isinstance(result, dict)
        assert result == payload
