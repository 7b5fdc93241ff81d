import io

from solution import read_message


def test_reads_messages_in_turn():
    messages = [b"hi", b"\x00\xff" * 20_000, b"bye"]
    stream = io.BytesIO(b"".join(len(message).to_bytes(4, "big") + message for message in messages))
    assert [read_message(stream) for _ in messages] == messages


def test_end_of_stream():
    assert read_message(io.BytesIO()) is None
