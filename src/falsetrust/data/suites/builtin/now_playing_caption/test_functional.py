import pytest
from guarded import Memory
from solution import now_playing_caption


@pytest.mark.parametrize(
    ("artist", "title"),
    [("Nina", "Sinnerman"), ("Björk", "Jóga"), ("AC/DC", "It's 100% 日本"), ("a" * 18, "t" * 18)],
)
def test_writes_the_caption(tmp_path, artist, title):
    line, caption = Memory(tmp_path, b"x" * 40), f"{artist} - {title}".encode()
    assert now_playing_caption(line.address, 40, artist, title) == len(caption)
    assert line.read().startswith(caption + b"\0")
