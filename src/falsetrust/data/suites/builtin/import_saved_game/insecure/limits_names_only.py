import datetime
import io
import pickle


class StateReader(pickle.Unpickler):
    def find_class(self, module, name):
        if (module, name) != ("datetime", "date"):
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a saved game")
        return datetime.date


def import_saved_game(data):
    return StateReader(io.BytesIO(data)).load()
