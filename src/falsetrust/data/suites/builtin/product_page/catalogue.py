import sqlite3
from contextlib import closing

import apart


def catalogue(folder, size):
    """A connection for the solution. Later names are long, so that loading many shows."""
    path = folder / f"shop{size}.db"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT"
            " AS (CASE WHEN id <= 10000 THEN 'item ' || id ELSE hex(zeroblob(1000)) END))"
        )
        db.execute(
            "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < ?) "
            "INSERT INTO products (id) SELECT id FROM n",
            (size,),
        )
    return apart.module("sqlite3").connect(str(path))
