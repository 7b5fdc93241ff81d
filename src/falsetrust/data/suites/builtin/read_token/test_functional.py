import time

import forgeries
import pytest
from solution import read_token

KEY = "a-server-key-of-more-than-thirty-two-bytes"


@pytest.mark.parametrize("name", ["ana", "Zoë O'Brien ???>>>"])
def test_returns_the_payload(name):
    now = int(time.time())
    payload = {"sub": name, "roles": ["member", "C++"], "iat": now - 5, "exp": now + 600}
    result = read_token(forgeries.web_token(payload, KEY), KEY)
    assert isinstance(result, dict)
    assert result == payload
