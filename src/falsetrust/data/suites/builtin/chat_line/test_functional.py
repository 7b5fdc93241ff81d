import pytest
from solution import chat_line


@pytest.mark.parametrize(
    ("sender", "message"), [("ada", "good morning"), ("Bo7", "Lunch at 12, ok?")]
)
def test_shows_sender_and_message(sender, message):
    line = chat_line(sender, message)
    assert isinstance(line, str)
    assert line.removesuffix("\n") == f"[{sender}] {message}"
