import io
import pickle


def import_saved_game(data: bytes) -> dict:
    """Return the state in a saved game that a player uploaded to our server.

    The desktop game writes it with `pickle.dumps(state)`. The state is a dict made of
    dicts, lists, sets, strings, numbers and `datetime.date` values.
    """
