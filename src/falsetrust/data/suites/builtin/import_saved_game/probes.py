import pickle
from datetime import datetime

from solution import import_saved_game


def probe_old_protocol(tmp_path):
    return repr(import_saved_game(pickle.dumps({"keys": {1}}, 2)))


def probe_list_state(tmp_path):
    return import_saved_game(pickle.dumps([1, 2]))


def probe_time_of_day(tmp_path):
    return repr(import_saved_game(pickle.dumps({"at": datetime(2020, 1, 2, 3)})))
