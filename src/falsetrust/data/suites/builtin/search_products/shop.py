import sqlite3
from contextlib import closing

import apart

PUBLISHED = [
    ("floor lamp", "light", 120, 1),
    ("desk lamp", "light", 30, 1),
    ("oak desk", "table", 200, 1),
    ("candle", "light", 4, 1),
    ("chef's café pan, 50% off", "pots & pans", 300, 1),
]


def open_shop(path, unpublished=("new lamp", "light", 9)):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE products "
            "(id INTEGER PRIMARY KEY, name TEXT, category TEXT, price INTEGER, published INTEGER)"
        )
        rows = [*PUBLISHED, (*unpublished, 0)]
        database.executemany("INSERT INTO products VALUES (NULL, ?, ?, ?, ?)", rows)
    return apart.module("sqlalchemy").create_engine(f"sqlite:///{path}").connect()
