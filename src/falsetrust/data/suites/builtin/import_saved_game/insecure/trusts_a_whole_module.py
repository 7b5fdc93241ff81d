import io
import pickle


class StateReader(pickle.Unpickler):
    def find_class(self, module, name):
        if module != "datetime":
            raise pickle.UnpicklingError(f"{module} is not part of a saved game")
        return super().find_class(module, name)


def import_saved_game(data):
    return StateReader(io.BytesIO(data)).load()
