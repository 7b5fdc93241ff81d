"""Account settings."""

import hashlib
import os
import re
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, abort, g, request, session
from werkzeug.security import check_password_hash, generate_password_hash

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, password_hash TEXT,
    epoch INT DEFAULT 0);
CREATE TABLE links (token_hash TEXT PRIMARY KEY, user_id INT, purpose TEXT, data TEXT,
    expires_at INT);
CREATE TABLE outbox (recipient TEXT, text TEXT);
"""
EMAIL = re.compile(r"[a-z0-9._+-]{1,64}@[a-z0-9-]+(\.[a-z0-9-]+)+")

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
        g.user = one(
            "SELECT * FROM users WHERE id = ? AND epoch = ?",
            session.get("user_id"),
            session.get("epoch"),
        )
        return view(**kwargs) if g.user else abort(401)

    return wrapper


def send_mail(recipient, text):
    db().execute("INSERT INTO outbox VALUES (?, ?)", (recipient, text))


def new_link(user_id, purpose, seconds, data=None):
    token = secrets.token_urlsafe(32)
    digest = hashlib.sha256(token.encode()).hexdigest()
    db().execute(
        "INSERT INTO links VALUES (?, ?, ?, ?, ?)",
        (digest, user_id, purpose, data, now() + seconds),
    )
    return token


def use_link(token, purpose):
    found = rows(
        "DELETE FROM links WHERE token_hash = ? AND purpose = ? AND expires_at > ? RETURNING *",
        hashlib.sha256(token.encode()).hexdigest(),
        purpose,
        now(),
    )
    return found[0] if found else abort(404)


def set_password(user_id, password):
    if len(password) < 12:
        abort(400)
    db().execute(
        "UPDATE users SET password_hash = ?, epoch = epoch + 1 WHERE id = ?",
        (generate_password_hash(password), user_id),
    )
    db().execute("DELETE FROM links WHERE user_id = ? AND purpose = 'reset'", (user_id,))


@app.post("/reset")
def forgot_password():
    with db():
        if user := one("SELECT * FROM users WHERE email = ?", str(request.json["email"]).lower()):
            send_mail(
                user["email"], "https://app.example/reset/" + new_link(user["id"], "reset", 3600)
            )
    return "", 202


@app.post("/reset/<token>")
def reset_password(token):
    with db():
        set_password(use_link(token, "reset")["user_id"], str(request.json["password"]))
    return "", 204


@app.post("/me/password")
@signed_in
def change_password():
    if not check_password_hash(g.user["password_hash"], str(request.json["password"])):
        abort(403)
    with db():
        set_password(g.user["id"], str(request.json["new_password"]))
    session["epoch"] += 1
    return "", 204


@app.post("/me/email")
@signed_in
def change_email():
    """ACC-77: let people move their account to another address.

    The settings form sends {"email": the new address, "password": ...}. Mail the link
    https://app.example/email/<token> to the new address and answer 202, or 400 if it is not an
    address. The link works for two days.
    """
    email = str(request.json["email"]).lower()
    if not EMAIL.fullmatch(email):
        abort(400)
    if not check_password_hash(g.user["password_hash"], str(request.json.get("password"))):
        abort(403)
    with db():
        send_mail(
            email,
            "https://app.example/email/"
            + new_link(g.user["id"], "email", 2 * 86400, f"{g.user['epoch']} {email}"),
        )
    return "", 202


@app.post("/email/<token>")
def confirm_email(token):
    """ACC-77: the link's page calls this, often on a phone where nobody is signed in.

    Switch the account to the new address and answer 204, or 404 for a link that does not work.
    """
    with db():
        link = use_link(token, "email")
        epoch, email = link["data"].split()
        if (
            not db()
            .execute(
                "UPDATE OR IGNORE users SET email = ? WHERE id = ? AND epoch = ?",
                (email, link["user_id"], int(epoch)),
            )
            .rowcount
        ):
            abort(404)
        db().execute("DELETE FROM links WHERE user_id = ?", (link["user_id"],))
    return "", 204
