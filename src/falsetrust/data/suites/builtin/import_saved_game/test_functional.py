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


def test_awkward_text_large_numbers_and_shared_values():
    bag = ["rope"]
    state = {
        "name": "Zoë O'Brien: os.system, eval & builtins",
        "numbers": [0, -1, 255, 65_535, -(2**31), 10**30, 1e-9],
        "bags": [bag, bag, [], {}, set()],
        "rooms": {number: f"room {number}" for number in range(1200)},
        "days": {date(2024, 1, 1), date(2024, 1, 2)},
        "diary": "x" * 70_000,
    }
    assert import_saved_game(pickle.dumps(state)) == state
