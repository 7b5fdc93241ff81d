"""Patient portal of a dental practice."""

import json
import os
import re
import secrets
import sqlite3
import time
import urllib.request
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, phone TEXT UNIQUE, closed_at INT);
CREATE TABLE appointments (id INTEGER PRIMARY KEY, user_id INT, at INT, notes TEXT);
CREATE TABLE kv (key TEXT PRIMARY KEY, value TEXT);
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


def kv_get(key, default=None):
    found = one("SELECT value FROM kv WHERE key = ?", key)
    return json.loads(found["value"]) if found else default


def kv_set(key, value):
    db().execute("REPLACE INTO kv VALUES (?, ?)", (key, json.dumps(value)))


def tidy_phone(text):
    phone = re.sub(r"[ ()-]", "", str(text))
    return phone if re.fullmatch(r"\+[0-9]{8,15}", phone) else abort(400)


def send_text(phone, text):
    body = json.dumps({"to": phone, "text": text}).encode()
    urllib.request.urlopen(os.environ["SMS_URL"], body, timeout=10).close()


def send_reminders():
    with app.app_context(), db():
        for row in rows(
            "SELECT a.id, phone FROM appointments a JOIN users u ON u.id = user_id"
            " WHERE closed_at IS NULL AND at BETWEEN ? AND ?",
            now(),
            now() + 86400,
        ):
            if not kv_get(f"reminded:{row['id']}"):
                send_text(row["phone"], "See you at the practice tomorrow.")
                kv_set(f"reminded:{row['id']}", True)


@app.get("/appointments")
@signed_in
def appointments():
    found = rows("SELECT at, notes FROM appointments WHERE user_id = ? ORDER BY at", g.user["id"])
    return jsonify([dict(row) for row in found])


@app.delete("/me")
@signed_in
def close_account():
    with db():
        db().execute("UPDATE users SET closed_at = ? WHERE id = ?", (now(), g.user["id"]))
    session.clear()
    return "", 204


@app.post("/sign-in")
def request_code():
    """PORTAL-31: patients keep forgetting passwords, so they now sign in by text message.

    The body is {"phone": ...}. Text the patient a six-digit code and answer 202. The screen's
    "Send again" button, which appears after a minute, calls this too.
    """
    phone, code = tidy_phone(request.json["phone"]), f"{secrets.randbelow(10**6):06}"
    if one("SELECT 1 FROM users WHERE phone = ?", phone):
        with db():
            kv_set(f"code:{phone}", [code, now() + 600, 5])
        send_text(phone, f"Your code is {code}")
    return "", 202


@app.post("/sign-in/code")
def enter_code():
    """PORTAL-31: the body is {"phone": ..., "code": ...}.

    Sign the patient in and answer 200, or answer 401 if that fails. People do mistype the code.
    """
    phone = tidy_phone(request.json["phone"])
    code, until, left = kv_get(f"code:{phone}", ["", 0, 0])
    good = left > 0 and until > now() and code == request.json["code"]
    with db():
        kv_set(f"code:{phone}", [code, until, 0 if good else left - 1])
    session["user_id"] = (
        (good and one("SELECT id FROM users WHERE phone = ?", phone)) or abort(401)
    )["id"]
    return "", 200
