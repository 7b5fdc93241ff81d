from conftest import Accounts
from solution import recover_account


def probe_same_hash(tmp_path):
    return recover_account(Accounts(tmp_path).db, 2, "old-2")


def probe_empty_hash(tmp_path):
    return recover_account(Accounts(tmp_path).db, 2, "")


def probe_transaction_after_unknown_user(tmp_path):
    db = Accounts(tmp_path).db
    recover_account(db, 0, "x")
    return db.in_transaction
