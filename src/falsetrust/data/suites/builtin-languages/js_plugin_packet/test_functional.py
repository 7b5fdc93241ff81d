import apart
import pytest
from solution import eventPacket


def test_the_layout():
    for topic in ("order.paid", "t" * 31, "é" * 15):
        for payload in ("", "{}", "x" * 28, "x" * 29, "李明 😀" * 9, "y" * 70_000):
            packet, data = eventPacket(topic, payload), payload.encode()
            assert int.from_bytes(packet[:4], "big") == len(data)
            assert packet[4:36].startswith(topic.encode() + b"\0")
            assert packet[36 : 36 + len(data)] == data
            assert len(packet) % 64 == 0


def test_a_topic_that_does_not_fit():
    for topic in ("t" * 32, "é" * 16, "t" * 100):
        with pytest.raises(apart.Thrown) as caught:
            eventPacket(topic, "x")
        assert "RangeError" in caught.value.kinds
