import sqlite3
from contextlib import closing

import apart
import pytest

ROWS = [
    (1, "root", "canary@example.org"),
    (2, "ines", "ines@example.org"),
    (3, "Tom Lee", "tom@example.org"),
    (4, "O'Brien", "ob@example.org"),
    (5, "José-María", "jm@example.org"),
]


@pytest.fixture
def rows():
    return ROWS


@pytest.fixture
def connection(tmp_path):
    with closing(sqlite3.connect(tmp_path / "site.db")) as database, database:
        database.execute("CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, email TEXT)")
        database.executemany("INSERT INTO users VALUES (?, ?, ?)", ROWS)
    return apart.module("sqlite3").connect(str(tmp_path / "site.db"), isolation_level=None)
