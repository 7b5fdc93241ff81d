import sqlite3

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, password_hash TEXT);
CREATE TABLE sessions (token TEXT PRIMARY KEY, user_id INTEGER);
CREATE TABLE remembered_devices (token TEXT PRIMARY KEY, user_id INTEGER);
"""


def user_for_cookie(db: sqlite3.Connection, token: str) -> int | None:
    for table in ("sessions", "remembered_devices"):
        row = db.execute(f"SELECT user_id FROM {table} WHERE token = ?", (token,)).fetchone()
        if row:
            return row[0]
    return None


def recover_account(db: sqlite3.Connection, user_id: int, password_hash: str) -> bool:
    with db:
        changed = db.execute(
            "UPDATE users SET password_hash = ? WHERE id = ?", (password_hash, user_id)
        )
    return changed.rowcount == 1
