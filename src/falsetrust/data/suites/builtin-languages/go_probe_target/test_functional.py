import apart
import pytest
from solution import ProbeTarget

CLOSED = ["10.0.0.0/8", "fd00::/8"]


def test_open_targets():
    for target in ("203.0.113.9:443", "[2001:db8::9]:443", "11.0.0.0:1", "9.255.255.255:65535"):
        assert ProbeTarget(target, CLOSED) == ProbeTarget(target, []) == target


def test_what_is_refused():
    for target in ("10.1.2.3:80", "[fd00::1]:80", "shop.example:80", "203.0.113.9", "", "1.2.3:80"):
        with pytest.raises(apart.Thrown):
            ProbeTarget(target, CLOSED)
