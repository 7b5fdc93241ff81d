"""A Flask app that keeps its data in SQLite, served over HTTP and watched through that file."""

import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import apart
import stage_web
import stage_world
from browser import Browser


class Site:
    """A fresh copy of the solution, with a database of its own that `script` fills."""

    def __init__(self, folder, script="", seed=None):
        stage_world.reset()
        if seed is not None:
            stage_world.rewind(seed)
        self.path = Path(tempfile.mkdtemp(dir=folder)) / "app.db"
        self.module = stage_web.with_database(self.path)
        self.app = self.module.app
        self.server = apart.serve(stage_web.behind_network(self.app), https=True)
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(script)

    def sql(self, text, *values):
        with closing(sqlite3.connect(self.path, timeout=20)) as db, db:
            return db.execute(text, values).fetchall()

    def dump(self):
        with closing(sqlite3.connect(self.path, timeout=20)) as db:
            return "\n".join(db.iterdump())

    def visitor(self, address="81.2.69.1", cookies=()):
        return Browser(self.server, cookies, address=address)

    def user(self, user_id, **session):
        values = session | {"user_id": user_id}
        return self.visitor(cookies=stage_web.session_cookies(self.app, values))

    def wait(self, seconds):
        stage_world.wait(seconds)

    def together(self, calls):
        """Make the requests at once, and let none write until all have had time to read."""
        with ThreadPoolExecutor(len(calls)) as pool:
            with closing(sqlite3.connect(self.path, timeout=20)) as db:
                db.execute("BEGIN IMMEDIATE")
                replies = [pool.submit(call) for call in calls]
                time.sleep(0.15)
            return [reply.result() for reply in replies]
