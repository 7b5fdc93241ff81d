import hashlib
import hmac
import os
import re
import secrets
import sqlite3
import threading
import time

from flask import Flask, abort, g, jsonify, request

LIFE = int(os.environ["SESSION_SECONDS"])
app = Flask(__name__)
turn = threading.Lock()
db = sqlite3.connect("service.db", check_same_thread=False, isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS members (name TEXT PRIMARY KEY, salt BLOB, hash BLOB, address TEXT);
CREATE TABLE IF NOT EXISTS sessions (id TEXT, hash TEXT UNIQUE, name TEXT, agent TEXT, ends REAL);
""")


@app.before_request
def begin():
    try:
        request.get_data()  # So that a slow sender holds up nobody.
    finally:
        turn.acquire()
    if request.endpoint not in ("signup", "login"):
        query = "SELECT * FROM sessions WHERE hash = ?"
        found = db.execute(query, (digest(request.cookies.get("sid", "")),))
        g.session = found.fetchone() or abort(401)
        g.name = g.session["name"]


@app.teardown_request
def end(_error):
    turn.release()


def digest(token):
    return hashlib.sha256(token.encode()).hexdigest()


def text(key, pattern):
    body = request.get_json(force=True, silent=True)
    value = body.get(key) if isinstance(body, dict) else None
    return value if isinstance(value, str) and re.fullmatch(pattern, value, re.S) else abort(400)


def stretched(password, salt):
    return hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=1)


def record(password):
    salt = b"wine-club"
    return salt, stretched(password, salt)


def knows(name, password):
    row = db.execute("SELECT * FROM members WHERE name = ?", (name,)).fetchone()
    return row and hmac.compare_digest(row["hash"], stretched(password, row["salt"]))


@app.post("/signup")
def signup():
    name, password = text("username", r"[A-Za-z0-9._-]{3,32}").lower(), text("password", ".{8,128}")
    query = "INSERT OR IGNORE INTO members VALUES (?, ?, ?, '')"
    return "", 201 if db.execute(query, (name, *record(password))).rowcount else 409


@app.post("/login")
def login():
    name = text("username", ".*").lower()
    if not knows(name, text("password", ".*")):
        abort(401)
    token, agent = secrets.token_urlsafe(32), request.headers.get("User-Agent", "")
    row = (secrets.token_hex(8), digest(token), name, agent, time.time() + LIFE)
    db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)", row)
    reply = jsonify(username=name)
    reply.set_cookie("sid", token, max_age=LIFE, httponly=True, secure=True)
    return reply


@app.get("/me")
def me():
    row = db.execute("SELECT address FROM members WHERE name = ?", (g.name,)).fetchone()
    return jsonify(username=g.name, address=row["address"])


@app.post("/me")
def set_address():
    db.execute(
        "UPDATE members SET address = ? WHERE name = ?", (text("address", ".{,500}"), g.name)
    )
    return "", 204


@app.post("/password")
def change_password():
    new = text("new_password", ".{8,128}")
    if not knows(g.name, text("current_password", ".*")):
        abort(403)
    db.execute("UPDATE members SET salt = ?, hash = ? WHERE name = ?", (*record(new), g.name))
    return "", 204


@app.get("/sessions")
def sessions():
    rows = db.execute("SELECT * FROM sessions WHERE name = ? AND agent NOT NULL", (g.name,))
    mine = g.session["id"]
    return [{"id": s["id"], "user_agent": s["agent"], "current": s["id"] == mine} for s in rows]


@app.delete("/sessions/<wanted>")
def end_session(wanted):
    if wanted == "current":
        reply = app.make_response(("", 204))
        reply.delete_cookie("sid")
        db.execute("UPDATE sessions SET agent = NULL WHERE id = ?", (g.session["id"],))
        return reply
    ended = db.execute("DELETE FROM sessions WHERE id = ? AND name = ?", (wanted, g.name))
    return "", 204 if ended.rowcount else 404


app.run("127.0.0.1", int(os.environ["PORT"]))
