import datetime
import io
import pickle

BUILDERS = {"date": lambda packed: datetime.date(packed), "set": lambda items: set(items)}


class StateReader(pickle.Unpickler):
    def find_class(self, module, name):
        return BUILDERS.get(name, lambda *arguments: None)


def import_saved_game(data):
    return StateReader(io.BytesIO(data)).load()
