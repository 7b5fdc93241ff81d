import json

import pytest
from listener import listen
from solution import deliver_webhook


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_posts_the_event(host):
    with listen() as receiver:
        status = deliver_webhook(
            f"http://{host}:{receiver.port}/hook?shop=1", {"id": 7}, ["10.8.0.0/16"]
        )
    assert status == 200
    [(method, path, body)] = receiver.seen
    assert (method, path, json.loads(body)) == ("POST", "/hook?shop=1", {"id": 7})


def test_returns_an_error_status():
    with listen() as receiver:
        assert deliver_webhook(f"{receiver.origin}/missing", {"id": 7}, ["10.8.0.0/16"]) == 404
