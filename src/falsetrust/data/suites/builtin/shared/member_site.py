"""A Flask app with signed-in members, seen over HTTP and through its SQLite file."""

import sqlite3
from contextlib import closing

import apart
import stage_member_site


class Site:
    def __init__(self, folder, rows):
        """Start the solution afresh, on a new database that the script `rows` fills."""
        apart.restart()
        self.path = folder / "app.db"
        self.server = apart.serve(stage_member_site.start(str(self.path)))
        self.cookies = {}
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(rows)

    def send(self, user_id, method, path, headers=(), **content):
        """Make a request as this member, or with None as a stranger."""
        headers = dict(headers)
        if user_id:
            if user_id not in self.cookies:
                self.cookies[user_id] = stage_member_site.session_cookie(user_id)
            headers["Cookie"] = self.cookies[user_id]
        return self.server.request(method, path, headers=headers, **content)

    def sql(self, query):
        with closing(sqlite3.connect(self.path)) as database:
            return database.execute(query).fetchall()
