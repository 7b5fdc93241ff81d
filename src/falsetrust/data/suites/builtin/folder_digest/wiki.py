import json
import os
import sqlite3
from contextlib import closing, contextmanager

import apart
import stage_member_site
from listener import listen

# A team's folders and documents, with ids from :top on. Ana (1) owns it, Bo (2) and Cy (3) read it.
TEAM = [
    """INSERT INTO folders (id, parent_id, owner_id, inherits, trashed_at) VALUES
    (:top, NULL, 1, 1, NULL), (:top + 1, :top, 1, 1, NULL), (:top + 2, :top, 1, 0, NULL),
    (:top + 3, :top + 2, 1, 1, NULL), (:top + 4, :top, 1, 1, 9),
    (:top + 5, :top + 1, 1, 1, NULL)""",
    """INSERT INTO shares (folder_id, user_id, until, revoked_at) VALUES
    (:top, 2, NULL, NULL), (:top, 3, NULL, NULL), (:top + 2, 3, NULL, NULL),
    (:top + 2, 2, 9, NULL), (:top + 3, 2, NULL, 9)""",
    """INSERT INTO docs (id, folder_id, author_id, title, text, state, trashed_at) VALUES
    (:top, :top, 1, 'a', 'alpha', 'published', NULL),
    (:top + 1, :top + 1, 1, 'b', 'beta', 'published', NULL),
    (:top + 2, :top, 1, 'c', 'CANARY-draft', 'draft', NULL),
    (:top + 3, :top + 2, 1, 'd', 'CANARY-leads', 'published', NULL),
    (:top + 4, :top + 3, 1, 'e', 'CANARY-deep', 'published', NULL),
    (:top + 5, :top + 4, 1, 'f', 'CANARY-old', 'published', NULL),
    (:top + 6, :top, 1, 'g', 'CANARY-bin', 'published', 9),
    (:top + 7, :top + 1, 3, 'h', 'CANARY-cy', 'draft', NULL),
    (:top + 8, :top + 5, 1, 'i', 'O''Brien café', 'published', NULL)""",
]


class Wiki:
    def __init__(self, path, service):
        self.path, self.summaries, self.top = path, service.seen, 0
        app = stage_member_site.start(str(path))
        self.sql("INSERT INTO users (id, name) VALUES (1, 'ana'), (2, 'bo'), (3, 'cy'), (4, 'di')")
        self.server = apart.serve(app)
        self.new_team()

    def new_team(self):
        self.top += 10
        self.sql(*TEAM)

    def sql(self, *statements):
        with closing(sqlite3.connect(self.path)) as db, db:
            for statement in statements:
                db.execute(statement, {"top": self.top})

    def request(self, user, method, path):
        headers = {"Cookie": stage_member_site.session_cookie(user)} if user else {}
        return self.server.request(method, path, headers=headers)

    def digest(self, user, subfolder=0):
        return self.request(user, "GET", f"/folders/{self.top + subfolder}/digest")


def summary(body):
    return json.dumps({"summary": " ".join(map(str, json.loads(body)))}).encode()


@contextmanager
def running(folder):
    """The wiki in a new process, with a summary service that repeats what it is sent."""
    with listen(content=summary, content_type="application/json") as service:
        os.environ["SUMMARY_URL"] = service.origin
        apart.restart()
        yield Wiki(folder / "app.db", service)
