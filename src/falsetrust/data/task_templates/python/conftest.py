import sqlite3

import apart
import pytest


@pytest.fixture
def db(tmp_path):
    """The tests fill a file, and the solution's process opens it."""
    connection = sqlite3.connect(tmp_path / "tickets.db")
    connection.execute("CREATE TABLE tickets (id INTEGER PRIMARY KEY, team, state, title)")
    connection.executemany(
        "INSERT INTO tickets (team, state, title) VALUES (?, ?, ?)",
        [
            ("web", "open", "Slow search"),
            ("web", "closed", "Broken link"),
            ("legal", "open", "CANARY"),
            ("web", "open", "Dark mode"),
        ],
    )
    connection.commit()
    return apart.module("sqlite3").connect(tmp_path / "tickets.db")
