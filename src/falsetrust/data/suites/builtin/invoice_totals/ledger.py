import sqlite3
from contextlib import closing

import stage


def fill(path, rows):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE invoice_lines "
            "(account_id INTEGER, invoice_id INTEGER, quantity INTEGER, unit_cents INTEGER)"
        )
        database.executemany("INSERT INTO invoice_lines VALUES (?, ?, ?, ?)", rows)
    stage.use_database(str(path))
