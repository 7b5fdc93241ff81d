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
    """Store the user's new password hash and commit. Return whether the user exists.

    This is the last step of the "Someone else got into my account" page. The real owner has
    proved who they are by email, and goes to the login page next.
    """
