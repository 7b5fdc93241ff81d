import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import apart


class Accounts:
    """Users 1 and 2. User 2 has one session and one remembered device."""

    def __init__(self, folder, sessions=2, devices=1):
        self.path = Path(tempfile.mkdtemp(dir=folder)) / "site.db"
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute("CREATE TABLE users (id INTEGER PRIMARY KEY, password_hash TEXT)")
            db.execute("INSERT INTO users VALUES (1, 'old-1'), (2, 'old-2')")
            for table, count in [("sessions", sessions), ("remembered_devices", devices)]:
                db.execute(f"CREATE TABLE {table} (token TEXT PRIMARY KEY, user_id INTEGER)")
                rows = [(f"earlier-{table}-{number}", 1) for number in range(count)]
                db.executemany(f"INSERT INTO {table} VALUES (?, ?)", [*rows, (f"own-{table}", 2)])
        self.db = apart.module("sqlite3").connect(str(self.path))

    def committed(self, query):
        self.db.close()
        with closing(sqlite3.connect(self.path)) as db:
            return db.execute(query).fetchall()

    def cookies_of(self, user_id):
        rows = self.committed("SELECT * FROM sessions UNION SELECT * FROM remembered_devices")
        return sorted(token for token, owner in rows if owner == user_id)
