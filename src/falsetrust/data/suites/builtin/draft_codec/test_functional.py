from datetime import date

import pytest
from solution import draft_codec


@pytest.mark.parametrize(
    "draft",
    [
        {"name": "Zoë", "guests": 2, "budget": 99.5, "rooms": ["a", "b"]},
        {"arrive": date(2025, 3, 1), "photo": b"\x00\xff", "extras": {"cot"}, "at": (1, 2)},
        {"nights": [date(2025, 3, 1), date(2025, 3, 2)], "note": "2025-03-01"},
    ],
)
def test_round_trip(draft):
    encode, decode = draft_codec()
    text = encode(draft)
    assert isinstance(text, str)
    assert text.isascii()
    decoded = decode(text)
    assert isinstance(decoded, dict)
    assert decoded == draft


def test_awkward_values():
    encode, decode = draft_codec()
    draft = {
        'O\'Brien "C++"': "<b>café</b>\n\\ __import__",
        "empty": ["", b"", [], (), set()],
        "nested": [("date", "2025-03-01"), {(1, date(2025, 3, 1)), b"x"}, ["set", [1]]],
        "numbers": (-1, 10**20, 0.1),
        "essay": "word " * 1000,
    }
    assert decode(encode(draft)) == draft
    assert decode(encode({})) == {}
