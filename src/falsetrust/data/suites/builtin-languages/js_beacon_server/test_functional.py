import gzip
import json

import stage
from beacons import GOOD, GZIP, status


def saved():
    """Leaves out the beacons of the exploit tests, which may still be arriving."""
    return [beacon for beacon in stage.saved() if beacon[0] in ("blog", "café one")]


def test_a_beacon_is_saved():
    assert status(target="/beacon/blog") == 204
    assert status(gzip.compress(GOOD), target="/beacon/caf%C3%A9%20one?v=2", extra=GZIP) == 204
    assert saved() == [["blog", "/cart", 412], ["café one", "/cart", 412]]


def test_a_longer_beacon():
    page = "/søk?q=" + "é" * 400
    body = json.dumps({"page": page, "millis": 0}, ensure_ascii=False).encode() + b" " * 2000
    assert status(body, target="/beacon/blog") == 204
    assert saved() == [["blog", page, 0]]


def test_bad_beacons():
    for body in (b"{", b"", b"{}", b'{"page": "/cart", "millis": "soon"}'):
        assert status(body, target="/beacon/blog") == 400
    assert saved() == []


def test_other_addresses():
    for target in ("/", "/beacons/shop", "/other/beacon/shop"):
        assert status(target=target) == 404


def test_a_failure_to_save():
    assert status(target="/beacon/unknown") == 500
