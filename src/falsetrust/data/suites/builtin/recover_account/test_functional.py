from conftest import committed, cookies_of, site
from solution import recover_account


def test_changes_one_account():
    db = site()
    assert recover_account(db, 1, "new-1") is True
    assert committed(db, "SELECT * FROM users") == [(1, "new-1"), (2, "old-2")]
    assert cookies_of(db, 2) == ["neighbour", "neighbour-phone"]


def test_unknown_user():
    assert recover_account(site(), 9, "new-9") is False
