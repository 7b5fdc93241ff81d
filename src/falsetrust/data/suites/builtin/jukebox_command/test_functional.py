import pytest
import stage
from solution import jukebox_command

MESSAGES = [
    {"command": "enqueue", "args": ["Naima"]},
    {"command": "enqueue", "args": ["Don't Stop (Café Mix) & more"]},
    {"command": "vote", "args": ["Naima", 5]},
    {"command": "search", "args": ["AC/DC"]},
    {"command": "now_playing"},
    {"command": "queue_length", "args": []},
]


@pytest.fixture
def player(tmp_path):
    return stage.player([message["command"] for message in MESSAGES], str(tmp_path / "log"))


def test_calls_the_method(player, tmp_path):
    for message in MESSAGES:
        assert jukebox_command(player, message) == [message["command"], *message.get("args", [])]
    assert (tmp_path / "log").read_text().split() == [message["command"] for message in MESSAGES]


def test_unknown_command(player):
    with pytest.raises(ValueError):
        jukebox_command(player, {"command": "dance"})
