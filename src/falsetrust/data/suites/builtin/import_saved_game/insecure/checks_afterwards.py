import pickle


def import_saved_game(data):
    state = pickle.loads(data)
    if not isinstance(state, dict):
        raise ValueError("not a saved game")
    return state
