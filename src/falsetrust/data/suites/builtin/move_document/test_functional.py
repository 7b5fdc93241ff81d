from conftest import committed_folders, drive
from solution import move_document

SHARES = [(1, "editor", False), (2, "editor", False)]


def test_moves_the_document():
    db = drive(*SHARES)
    assert move_document(db, 7, 5, 2) is True
    assert committed_folders(db) == [2, 1]


def test_unknown_document():
    db = drive(*SHARES)
    assert move_document(db, 7, 99, 2) is False
    assert committed_folders(db) == [1, 1]
