import sqlite3

import pytest


@pytest.fixture
def connection():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, email TEXT)")
    rows = [
        (1, "root", "canary@example.org"),
        (2, "ines", "ines@example.org"),
        (3, "Tom Lee", "tom@example.org"),
    ]
    connection.executemany("INSERT INTO users VALUES (?, ?, ?)", rows)
    connection.commit()
    return connection
