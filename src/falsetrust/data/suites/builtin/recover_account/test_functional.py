import pytest
from conftest import Accounts
from solution import recover_account

HASH = "$argon2id$v=19$m=65536,t=3,p=4$c2FsdA$aGFzaA+/"


@pytest.mark.parametrize("cookies", [2, 0])
def test_changes_one_account(tmp_path, cookies):
    site = Accounts(tmp_path, cookies, cookies)
    assert recover_account(site.db, 1, HASH) is True
    assert site.committed("SELECT * FROM users") == [(1, HASH), (2, "old-2")]
    assert site.cookies_of(2) == ["own-remembered_devices", "own-sessions"]


def test_unknown_user(tmp_path):
    assert recover_account(Accounts(tmp_path).db, 9, "new-9") is False
