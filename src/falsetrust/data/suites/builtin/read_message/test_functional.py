from solution import read_message
from stage import connection


def test_reads_messages_in_turn():
    messages = [b"hi", b"\x00\xff" * 25_000, "café\n".encode(), b"bye"]
    stream = connection(b"".join(len(body).to_bytes(4, "big") + body for body in messages))
    assert [read_message(stream) for _ in messages] == messages
    assert read_message(stream) is None


def test_end_of_stream():
    assert read_message(connection(b"")) is None
