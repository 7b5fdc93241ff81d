from conftest import drive
from solution import move_document


def probe_same_folder(tmp_path):
    return move_document(drive(), 8, 6, 1)


def probe_unknown_folder(tmp_path):
    return move_document(drive(), 8, 6, 40)


def probe_unknown_role(tmp_path):
    return move_document(drive((1, "owner", False), (2, "owner", False)), 7, 6, 2)
