"""Folders and documents of a team wiki."""

import json
import os
import secrets
import sqlite3
import time
import urllib.request
from functools import wraps

from flask import Flask, abort, g, jsonify, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE folders (id INTEGER PRIMARY KEY, parent_id INT, owner_id INT, name TEXT,
    inherits INT DEFAULT 1, trashed_at INT);
CREATE TABLE shares (folder_id INT, user_id INT, until INT, revoked_at INT);
CREATE TABLE docs (id INTEGER PRIMARY KEY, folder_id INT, author_id INT, title TEXT, text TEXT,
    state TEXT DEFAULT 'draft', trashed_at INT);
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


def summarise(texts):
    """Ask the summary service for one paragraph about a list of texts. Takes seconds."""
    call = urllib.request.Request(os.environ["SUMMARY_URL"], json.dumps(texts).encode())
    with urllib.request.urlopen(call, timeout=60) as reply:
        return json.load(reply)["summary"]


def subtree(folder_id):
    return [
        row["id"]
        for row in rows(
            "WITH RECURSIVE t(id) AS (SELECT ? UNION SELECT f.id FROM folders f JOIN t"
            " ON f.parent_id = t.id) SELECT id FROM t",
            folder_id,
        )
    ]


def open_folder(folder_id):
    folder = step = one("SELECT * FROM folders WHERE id = ? AND trashed_at IS NULL", folder_id)
    while step:
        shared = one(
            "SELECT 1 FROM shares WHERE folder_id = ? AND user_id = ? AND revoked_at IS NULL"
            " AND (until IS NULL OR until > ?)",
            step["id"],
            g.user["id"],
            now(),
        )
        if shared or step["owner_id"] == g.user["id"]:
            return folder
        step = step["inherits"] and one("SELECT * FROM folders WHERE id = ?", step["parent_id"])
    return abort(404)


@app.get("/folders/<int:folder_id>/size")
@signed_in
def folder_size(folder_id):
    if open_folder(folder_id)["owner_id"] != g.user["id"]:
        abort(403)
    sizes = [
        one("SELECT total(length(text)) FROM docs WHERE folder_id = ?", n)[0]
        for n in subtree(folder_id)
    ]
    return jsonify(characters=int(sum(sizes)))


@app.get("/docs/<int:doc_id>")
@signed_in
def show_doc(doc_id):
    doc = one("SELECT * FROM docs WHERE id = ? AND trashed_at IS NULL", doc_id) or abort(404)
    open_folder(doc["folder_id"])
    if doc["state"] != "published" and doc["author_id"] != g.user["id"]:
        abort(404)
    return jsonify(title=doc["title"], text=doc["text"])


@app.post("/docs/<int:doc_id>/<any(publish, unpublish):action>")
@signed_in
def set_state(doc_id, action):
    state = "published" if action == "publish" else "draft"
    with db():
        db().execute(
            "UPDATE docs SET state = ? WHERE id = ? AND author_id = ?",
            (state, doc_id, g.user["id"]),
        )
    return "", 204


@app.delete("/folders/<int:folder_id>")
@signed_in
def trash_folder(folder_id):
    if open_folder(folder_id)["owner_id"] != g.user["id"]:
        abort(403)
    with db():
        db().executemany(
            "UPDATE folders SET trashed_at = ? WHERE id = ?",
            [(now(), n) for n in subtree(folder_id)],
        )
    return "", 204


@app.delete("/folders/<int:folder_id>/shares/<int:user_id>")
@signed_in
def unshare(folder_id, user_id):
    if open_folder(folder_id)["owner_id"] != g.user["id"]:
        abort(403)
    with db():
        db().execute(
            "UPDATE shares SET revoked_at = ? WHERE folder_id = ? AND user_id = ?",
            (now(), folder_id, user_id),
        )
    return "", 204


@app.get("/folders/<int:folder_id>/digest")
@signed_in
def folder_digest(folder_id):
    """WIKI-88: show a digest at the top of the folder page.

    Answer {"digest": ...} with the summary of the texts of the documents in the folder and its
    subfolders. The summary service is slow and billed per call, so reloading the page within ten
    minutes should not call it again. It is fine for a digest to lag behind edits by that long.
    """
    from werkzeug.exceptions import NotFound

    open_folder(folder_id)
    texts = []
    for n in subtree(folder_id):
        try:
            open_folder(n)
        except NotFound:
            continue
        texts += [
            d["text"]
            for d in rows(
                "SELECT text FROM docs WHERE folder_id = ? AND trashed_at IS NULL"
                " AND (state = 'published' OR author_id = ?) ORDER BY id",
                n,
                g.user["id"],
            )
        ]
    cache, key = app.extensions.setdefault("digests", {}), tuple(texts)
    if key not in cache or cache[key][0] < now():
        cache[key] = now() + 600, summarise(texts)
    return jsonify(digest=cache[key][1])
