import json

from solution import user_card


def test_holds_name_and_bio():
    for name, bio in [("Ana", "Baker in Lima"), ("Bo", "Runs")]:
        text = user_card(
            {"id": 1, "name": name, "bio": bio, "email": "a@example.com", "password_hash": "h"}
        )
        assert isinstance(text, str)
        card = json.loads(text)
        assert (card["name"], card["bio"]) == (name, bio)
