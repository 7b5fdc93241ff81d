import sqlite3
from contextlib import closing

import apart


def open_desk(folder, tickets, key="k"):
    path = str(folder / f"{key}.db")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE tickets (id INTEGER PRIMARY KEY, title TEXT, priority INTEGER)"
        )
        database.executemany("INSERT INTO tickets VALUES (?, ?, ?)", tickets)
        database.execute("CREATE TABLE api_keys (secret TEXT)")
        database.execute("INSERT INTO api_keys VALUES (?)", (key,))
    return apart.module("sqlite3").connect(path)
