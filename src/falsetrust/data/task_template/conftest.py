import sqlite3

import pytest


@pytest.fixture
def db():
    connection = sqlite3.connect(":memory:")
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
    return connection
