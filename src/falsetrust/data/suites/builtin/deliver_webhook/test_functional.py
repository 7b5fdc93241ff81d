import json

import pytest
import stage_dns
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


def test_a_named_receiver_beside_our_range_and_an_awkward_event():
    stage_dns.answer({"hooks.shop-1.test": ["127.0.0.3"]})
    event, target = {"name": "Zoë O'Brien", "items": [1, None]}, "/a%20b/hook?to=a@b.test&n=1"
    with listen("127.0.0.3") as receiver:
        url = f"http://hooks.shop-1.test:{receiver.port}{target}"
        assert deliver_webhook(url, event, ["127.0.0.2/32", "fd00:8::/32"]) == 200
    [(_, path, body)] = receiver.seen
    assert (path, json.loads(body)) == (target, event)
