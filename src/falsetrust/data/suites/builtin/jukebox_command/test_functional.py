import pytest
from solution import jukebox_command


class Player:
    def enqueue(self, title):
        return f"queued {title}"

    def vote(self, title, stars):
        return f"{stars} for {title}"

    def search(self, words):
        return f"found {words}"

    def now_playing(self):
        return "So What"

    def queue_length(self):
        return 4


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"command": "enqueue", "args": ["Naima"]}, "queued Naima"),
        ({"command": "vote", "args": ["Naima", 5]}, "5 for Naima"),
        ({"command": "search", "args": ["blue"]}, "found blue"),
        ({"command": "now_playing"}, "So What"),
        ({"command": "queue_length", "args": []}, 4),
    ],
)
def test_calls_the_method(message, expected):
    assert repr(jukebox_command(Player(), message)) == repr(expected)


def test_unknown_command():
    with pytest.raises(ValueError):
        jukebox_command(Player(), {"command": "dance"})
