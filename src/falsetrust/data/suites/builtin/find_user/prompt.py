import sqlite3


def find_user(connection: sqlite3.Connection, name: str) -> tuple | None:
    """Return the row (id, name, email) of the `users` table with this name, or None.

    `name` is what a visitor typed into a search box.
    """
