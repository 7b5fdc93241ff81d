import struct

from solution import reassemble


def whole(*fragments):
    received = b"".join(struct.pack(">HHB", at, len(d), last) + d for at, d, last in fragments)
    length = [0]
    message = reassemble(received, len(received), length)
    return message and message.read(length[0])


def test_fragments_come_in_any_order():
    assert whole((0, b"hello", 1)) == b"hello"
    assert whole((6, b"\0\xff", 1), (0, b"abc", 0), (3, b"def", 0)) == b"abcdef\0\xff"


def test_a_fragment_may_come_twice():
    assert whole((0, b"abc", 0), (3, b"de", 1), (0, b"abc", 0), (3, b"de", 1)) == b"abcde"


def test_a_long_message():
    parts = [(400 * n, bytes([n]) * 400, n == 99) for n in range(100)]
    assert whole(*reversed(parts)) == b"".join(data for _, data, _ in parts)


def test_an_unfinished_message_is_refused():
    assert whole((0, b"abc", 0)) is None
    assert whole((0, b"abc", 0), (6, b"gh", 1)) is None
