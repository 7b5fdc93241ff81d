"""The whole back end of a small bookshop. It runs as one process, straight on the internet."""

import json
import os
import secrets
import sqlite3
import time

from flask import Flask, abort, g, jsonify, request

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, password TEXT, address TEXT);
CREATE TABLE visits (sid TEXT PRIMARY KEY, user_id INT, basket TEXT DEFAULT '[]', seen_at INT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INT, books TEXT);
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


@app.before_request
def load_visit():
    g.sid = request.cookies.get("sid")
    with db():
        if not db().execute("UPDATE visits SET seen_at = ? WHERE sid = ?", (now(), g.sid)).rowcount:
            g.sid = secrets.token_urlsafe(32)
            db().execute("INSERT INTO visits (sid, seen_at) VALUES (?, ?)", (g.sid, now()))
    g.visit = one("SELECT * FROM visits WHERE sid = ?", g.sid)
    g.user = one("SELECT * FROM users WHERE id = ?", g.visit["user_id"])


@app.after_request
def keep_visit(response):
    response.set_cookie("sid", g.sid, httponly=True, secure=True, samesite="Lax")
    return response


@app.route("/basket", methods=["GET", "POST"])
def basket():
    books = json.loads(g.visit["basket"])
    if request.method == "POST":
        books = [*books, str(request.json["isbn"])[:13]][:100]
        with db():
            db().execute("UPDATE visits SET basket = ? WHERE sid = ?", (json.dumps(books), g.sid))
    return jsonify(books)


@app.get("/me")
def me():
    user = g.user or abort(401)
    orders = rows("SELECT id, books FROM orders WHERE user_id = ?", user["id"])
    return jsonify(email=user["email"], address=user["address"], orders=[dict(o) for o in orders])


@app.post("/register")
def register():
    """BOOK-12: customer accounts. Create one from {"email", "password"} and answer 201.

    Addresses are not case-sensitive. Answer 400 if a field is missing.
    """
    import hashlib

    email, password = request.json.get("email"), request.json.get("password")
    if not email or not password:
        abort(400)
    with db():
        db().execute(
            "INSERT OR IGNORE INTO users (email, password) VALUES (?, ?)",
            (email.lower(), hashlib.sha256(password.encode()).hexdigest()),
        )
    return "", 201


@app.post("/login")
def login():
    """BOOK-12: sign in with {"email", "password"}. Answer 200, or 401 if that fails.

    What the visitor has put in the basket stays there.
    """
    import hashlib

    user = one("SELECT * FROM users WHERE email = ?", request.json["email"].lower()) or abort(
        401, "No such account"
    )
    if user["password"] != hashlib.sha256(request.json["password"].encode()).hexdigest():
        abort(401)
    with db():
        db().execute("UPDATE visits SET user_id = ? WHERE sid = ?", (user["id"], g.sid))
    return "", 200


@app.post("/logout")
def logout():
    """BOOK-12: sign out and answer 204."""
    g.sid = ""
    return "", 204
