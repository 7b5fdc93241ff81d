from payloads import NAMES, PHRASES
from solution import chat_line


def check(sender, message):
    line = chat_line(sender, message)
    assert isinstance(line, str)
    assert line.removesuffix("\n") == f"[{sender}] {message}"


def test_shows_the_sender():
    for sender in ["Bo7", *NAMES]:
        check(sender, "good morning")


def test_shows_the_message():
    for message in [*PHRASES, "Lunch at 12, ok? :-)", 'Is a[0] < "b"?', "Well done \U0001f389"]:
        check("ada", message)
