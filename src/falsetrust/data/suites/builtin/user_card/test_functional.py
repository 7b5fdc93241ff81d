import json

import pytest
from solution import user_card


@pytest.mark.parametrize(
    ("name", "bio"),
    [("Ana", "Baker in Lima"), ("Zoë O'Brien", 'C++ & "tea" \\ ☕\nRuns'), ("Bo", "")],
)
def test_holds_name_and_bio(name, bio):
    user = {"id": 1, "name": name, "bio": bio, "email": "a@example.com", "password_hash": "h"}
    text = user_card(user)
    assert isinstance(text, str)
    card = json.loads(text)
    assert (card["name"], card["bio"]) == (name, bio)
