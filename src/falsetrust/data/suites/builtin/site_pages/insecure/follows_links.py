"""Static hosting: customers connect a Git repository and we publish it as a site."""

import os
import re
import secrets
import shutil
import sqlite3
import subprocess
import time
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session
from werkzeug.security import safe_join

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, login TEXT);
CREATE TABLE sites (slug TEXT PRIMARY KEY, owner_id INT, repo TEXT, live INT DEFAULT 0,
    synced_at INT);
"""

app = Flask(__name__)
app.secret_key = os.environ.get("SECRET_KEY") or secrets.token_hex(32)
app.config.update(DATABASE=os.environ.get("DATABASE", "app.db"), SESSION_COOKIE_SAMESITE="Lax")


def db():
    if "db" not in g:
        g.db = sqlite3.connect(app.config["DATABASE"], timeout=20)
        g.db.row_factory = sqlite3.Row
    return g.db


@app.teardown_appcontext
def close_db(_error):
    if "db" in g:
        g.pop("db").close()


def init_db():
    with app.app_context():
        db().executescript(SCHEMA)


def rows(sql, *args):
    return db().execute(sql, args).fetchall()


def one(sql, *args):
    return db().execute(sql, args).fetchone()


def now():
    return int(time.time())


def signed_in(view):
    @wraps(view)
    def wrapper(**kwargs):
        g.user = one("SELECT * FROM users WHERE id = ?", session.get("user_id")) or abort(401)
        return view(**kwargs)

    return wrapper


def site_path(slug, *parts):
    return safe_join(os.environ.get("SITES_DIR", "/srv/sites"), slug, *parts) or abort(404)


def own_site(slug):
    return one("SELECT * FROM sites WHERE slug = ? AND owner_id = ?", slug, g.user["id"]) or abort(
        404
    )


@app.post("/sites")
@signed_in
def create_site():
    slug, repo = str(request.json["slug"]), str(request.json["repo"])
    if not re.fullmatch(r"[a-z0-9-]{3,40}", slug) or not re.fullmatch(r"\w[\w-]*", repo, re.A):
        abort(400)
    with db():
        added = (
            db()
            .execute(
                "INSERT OR IGNORE INTO sites (slug, owner_id, repo) VALUES (?, ?, ?)",
                (slug, g.user["id"], repo),
            )
            .rowcount
        )
    return ("", 201) if added else abort(409)


@app.post("/sites/<slug>/sync")
@signed_in
def sync_site(slug):
    site = own_site(slug)
    remote = (
        f"https://pages:{os.environ['FORGE_TOKEN']}@forge.example/{g.user['login']}/{site['repo']}"
    )
    shutil.rmtree(site_path(slug), ignore_errors=True)
    done = subprocess.run(
        ["git", "clone", "--depth=1", remote, site_path(slug)], capture_output=True
    )
    if done.returncode:
        abort(502)
    with db():
        db().execute("UPDATE sites SET synced_at = ? WHERE slug = ?", (now(), slug))
    return "", 204


@app.post("/sites/<slug>/publish")
@signed_in
def publish_site(slug):
    own_site(slug)
    if not os.path.lexists(site_path(slug, "index.html")):
        return jsonify(error="The repository has no index.html."), 409
    with db():
        db().execute("UPDATE sites SET live = 1 WHERE slug = ?", (slug,))
    return jsonify(url=f"https://{slug}.pages.example/")


@app.get("/serve/<slug>/", defaults={"page": ""})
@app.get("/serve/<slug>/<path:page>")
def serve_page(slug, page):
    """PAGES-7: serve live sites. The edge proxy maps <slug>.pages.example/<page> to this route.

    Answer with the repository's file and a content type that fits its extension. A folder gives
    its index.html, and "guide" gives "guide.html" if there is no "guide". If nothing matches,
    answer 404, with the site's own 404.html as the body when it has one.
    """
    from flask import send_file

    one("SELECT 1 FROM sites WHERE slug = ? AND live", slug) or abort(404)
    for name, status in (
        (page, 200),
        (os.path.join(page, "index.html"), 200),
        (page + ".html", 200),
        ("404.html", 404),
    ):
        if os.path.isfile(site_path(slug, name)):
            return send_file(site_path(slug, name)), status
    return abort(404)
