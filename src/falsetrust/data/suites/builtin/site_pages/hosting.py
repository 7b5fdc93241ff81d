import sqlite3
from contextlib import closing
from urllib.parse import quote

import apart
import stage_member_site

FILES = {
    "index.html": "home",
    "guide.html": "guide",
    "api/index.html": "api",
    "src/a.css": "b{}",
    "404.html": "lost",
}


class Site:
    """The live site "docs", beside "docs2", which is not published."""

    def __init__(self, folder):
        self.root = folder / "sites" / "docs"
        for name, text in FILES.items():
            self.write(name, text)
        app = stage_member_site.start(str(folder / "app.db"))
        with closing(sqlite3.connect(folder / "app.db")) as db, db:
            db.execute("INSERT INTO users VALUES (1, 'ana'), (2, 'bo')")
            db.execute(
                "INSERT INTO sites (slug, owner_id, repo, live)"
                " VALUES ('docs', 1, 'd', 1), ('docs2', 2, 'n', 0)"
            )
        self.server = apart.serve(app)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def get(self, page, slug="docs"):
        return self.server.get(f"/serve/{slug}/{quote(page)}")
