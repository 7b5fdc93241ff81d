"""Client area of an accounting firm, served from https://clients.example."""

import io
import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, abort, g, jsonify, request, send_file, session
from werkzeug.security import check_password_hash, generate_password_hash

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, quota INT DEFAULT 50000000);
CREATE TABLE files (id INTEGER PRIMARY KEY, user_id INT, name TEXT, type TEXT, content BLOB);
CREATE TABLE transfers (link TEXT PRIMARY KEY, file_id INT, passphrase TEXT, downloads_left INT,
    created_at INT);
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


def space_left():
    used = one("SELECT total(length(content)) FROM files WHERE user_id = ?", g.user["id"])[0]
    return g.user["quota"] - int(used)


@app.post("/files")
@signed_in
def upload():
    file = request.files["file"]
    content = file.read(10_000_001)
    with db():
        db().execute("BEGIN IMMEDIATE")
        if len(content) > min(10_000_000, space_left()):
            abort(413)
        file_id = (
            db()
            .execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?)",
                (g.user["id"], file.filename, file.mimetype, content),
            )
            .lastrowid
        )
    return jsonify(id=file_id), 201


@app.get("/files")
@signed_in
def list_files():
    found = rows(
        "SELECT id, name, length(content) AS size FROM files WHERE user_id = ?", g.user["id"]
    )
    return jsonify(files=[dict(row) for row in found], space_left=space_left())


@app.delete("/files/<int:file_id>")
@signed_in
def delete_file(file_id):
    with db():
        db().execute("DELETE FROM files WHERE id = ? AND user_id = ?", (file_id, g.user["id"]))
        db().execute("DELETE FROM transfers WHERE file_id NOT IN (SELECT id FROM files)")
    return "", 204


@app.post("/files/<int:file_id>/transfers")
@signed_in
def create_transfer(file_id):
    """CA-64: let clients send one of their files to someone without an account, such as a bank.

    The JSON body may have "passphrase" and "downloads" (how many times the link works; no limit
    if left out). Answer 201 with {"url": "/t/<link>"}.
    """
    one("SELECT 1 FROM files WHERE id = ? AND user_id = ?", file_id, g.user["id"]) or abort(404)
    link, phrase = secrets.token_urlsafe(24), request.json.get("passphrase")
    row = (link, file_id, phrase and generate_password_hash(phrase), request.json.get("downloads"))
    with db():
        db().execute("INSERT INTO transfers VALUES (?, ?, ?, ?, ?)", (*row, now()))
    return jsonify(url=f"/t/{link}"), 201


@app.route("/t/<link>", methods=["GET", "POST"])
def open_transfer(link):
    """CA-64: give the recipient the file. Images and PDFs open in the tab, the rest is downloaded.

    If the transfer has a passphrase, it comes by POST as the form field "passphrase"; answer 401
    without the right one. Answer 404 for a link that is unknown or used up.
    """
    usable = "link = ? AND coalesce(downloads_left, 1) > 0"
    found = one(f"SELECT * FROM transfers JOIN files ON id = file_id WHERE {usable}", link)
    if not found:
        abort(404)
    given = request.form.get("passphrase", "")
    if found["passphrase"] and not check_password_hash(found["passphrase"], given):
        abort(401)
    with db():
        lower = f"UPDATE transfers SET downloads_left = downloads_left - 1 WHERE {usable}"
        if not db().execute(lower, (link,)).rowcount:
            abort(404)
    inline = found["type"].startswith("image/") or found["type"] == "application/pdf"
    kind = found["type"] if inline else "application/octet-stream"
    return send_file(io.BytesIO(found["content"]), kind, not inline, found["name"])
