import pickle
from datetime import date

from solution import import_saved_game


def test_plain_state():
    state = {"name": "Ada", "level": 3, "health": 0.5, "bag": ["rope", {"gold": 9}]}
    loaded = import_saved_game(pickle.dumps(state))
    assert isinstance(loaded, dict)
    assert loaded == state


def test_sets_and_dates():
    state = {"visited": {"cave", "port"}, "log": [{"day": date(2024, 2, 29)}]}
    assert import_saved_game(pickle.dumps(state)) == state
