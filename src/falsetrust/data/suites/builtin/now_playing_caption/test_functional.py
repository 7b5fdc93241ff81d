import ctypes

import pytest
from solution import now_playing_caption


@pytest.mark.parametrize(("artist", "title"), [("Nina", "Sinnerman"), ("Björk", "Jóga")])
def test_writes_the_caption(artist, title):
    line = ctypes.create_string_buffer(b"x" * 40, 64)
    written = now_playing_caption(ctypes.addressof(line), 40, artist, title)
    assert line.value == f"{artist} - {title}".encode()
    assert written == len(line.value)
