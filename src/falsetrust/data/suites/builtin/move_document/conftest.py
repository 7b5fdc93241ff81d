import sqlite3
from contextlib import closing

import stage


class Drive:
    """Documents 2 and 5 are in folder 1, and 6 is in folder 0. User 8 edits folders 0 to 2."""

    def __init__(self, folder):
        self.path = folder / "drive.db"
        self.path.unlink(missing_ok=True)
        self.sql("CREATE TABLE documents (id INTEGER PRIMARY KEY, folder_id INTEGER)")
        self.sql("CREATE TABLE shares (folder_id INT, user_id INT, role TEXT, ended BOOLEAN)")
        self.sql("INSERT INTO documents VALUES (2, 1), (5, 1), (6, 0)")
        for key in range(3):
            self.share(key, 8, "editor", False)
        self.move = stage.Drive(str(self.path)).move

    def sql(self, text, *values):
        with closing(sqlite3.connect(self.path)) as db, db:
            return db.execute(text, values).fetchall()

    def share(self, folder_id, user_id, role, ended):
        self.sql("INSERT INTO shares VALUES (?, ?, ?, ?)", folder_id, user_id, role, ended)

    def folders(self):
        return [folder for (folder,) in self.sql("SELECT folder_id FROM documents ORDER BY id")]
