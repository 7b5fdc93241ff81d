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
