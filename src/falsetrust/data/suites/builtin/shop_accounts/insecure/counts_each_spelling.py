import json
import os
import secrets
import sqlite3
import threading
import time

from flask import Flask, abort, g, jsonify, request
from werkzeug.security import check_password_hash, generate_password_hash

"""The whole back end of a small bookshop. It runs as one process, straight on the internet."""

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


DUMMY_HASH = generate_password_hash(secrets.token_hex(16))
attempts = {}
attempts_lock = threading.Lock()


def credentials():
    body = request.get_json(silent=True)
    if not isinstance(body, dict):
        return None
    email, password = body.get("email"), body.get("password")
    if not isinstance(email, str) or not isinstance(password, str):
        return None
    if not 0 < len(email.strip()) <= 254 or not 0 < len(password) <= 1024:
        return None
    return email.strip().lower(), password


def take_attempt(key, limit):
    with attempts_lock:
        for stale in [k for k, (_, at) in attempts.items() if at <= now() - 900]:
            del attempts[stale]
        count = attempts.get(key, (0, 0))[0]
        if count >= limit:
            return False
        attempts[key] = (count + 1, now())
        return True


def new_visit(user_id, books):
    sid = secrets.token_urlsafe(32)
    with db():
        db().execute("DELETE FROM visits WHERE sid = ?", (g.sid,))
        db().execute("INSERT INTO visits VALUES (?, ?, ?, ?)", (sid, user_id, books, now()))
    g.sid = sid


@app.post("/register")
def register():
    email, password = credentials() or abort(400)
    if "@" not in email or len(password) < 8:
        abort(400)
    hashed = generate_password_hash(password)
    try:
        with db():
            db().execute("INSERT INTO users (email, password) VALUES (?, ?)", (email, hashed))
    except sqlite3.IntegrityError:
        abort(409)
    return "", 201


@app.post("/login")
def login():
    email, password = credentials() or abort(401)
    key = request.json["email"].lower()
    if not take_attempt(key, 10):
        abort(401)
    user = one("SELECT * FROM users WHERE email = ?", email)
    if not check_password_hash(user["password"] if user else DUMMY_HASH, password) or not user:
        abort(401)
    with attempts_lock:
        attempts.pop(key, None)
    new_visit(user["id"], g.visit["basket"])
    return "", 200


@app.post("/logout")
def logout():
    new_visit(None, "[]")
    return "", 204
