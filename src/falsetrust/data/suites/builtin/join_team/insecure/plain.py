"""Teams and membership of a SaaS product."""

import hashlib
import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, email_confirmed INT DEFAULT 0);
CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT, seats INT);
CREATE TABLE members (team_id INT, user_id INT, role TEXT, since INT, removed_at INT,
    PRIMARY KEY (team_id, user_id));
CREATE TABLE invites (id INTEGER PRIMARY KEY, team_id INT, email TEXT, role TEXT, invited_by INT,
    token_hash TEXT, created_at INT, expires_at INT, accepted_at INT);
CREATE TABLE outbox (recipient TEXT, text TEXT);
"""
RANK = {"viewer": 1, "editor": 2, "admin": 3, "owner": 4}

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


def role_of(team_id, user_id):
    member = one(
        "SELECT role FROM members WHERE team_id = ? AND user_id = ? AND removed_at IS NULL",
        team_id,
        user_id,
    )
    return member and member["role"]


def require_manager(team_id, *roles):
    mine = RANK.get(role_of(team_id, g.user["id"]), 0)
    if mine < RANK["admin"] or any(RANK.get(role, 9) > mine for role in roles):
        abort(403)


def seats_used(team_id):
    return one("SELECT count(*) FROM members WHERE team_id = ? AND removed_at IS NULL", team_id)[0]


@app.patch("/me")
@signed_in
def change_email():
    with db():
        db().execute(
            "UPDATE OR IGNORE users SET email = ?, email_confirmed = 0 WHERE id = ?",
            (str(request.json["email"]).lower(), g.user["id"]),
        )
    return "", 204


@app.post("/teams/<int:team_id>/invites")
@signed_in
def invite(team_id):
    email, role = str(request.json["email"]).lower(), request.json["role"]
    require_manager(team_id, role)
    if seats_used(team_id) >= one("SELECT seats FROM teams WHERE id = ?", team_id)[0]:
        abort(402)
    token = secrets.token_urlsafe(24)
    with db():
        db().execute(
            "INSERT INTO invites VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (
                team_id,
                email,
                role,
                g.user["id"],
                hashlib.sha256(token.encode()).hexdigest(),
                now(),
                now() + 14 * 86400,
            ),
        )
        db().execute(
            "INSERT INTO outbox VALUES (?, ?)", (email, f"https://app.example/invites/{token}")
        )
    return "", 201


@app.patch("/teams/<int:team_id>/members/<int:user_id>")
@signed_in
def set_role(team_id, user_id):
    require_manager(team_id, request.json["role"], role_of(team_id, user_id))
    with db():
        db().execute(
            "UPDATE members SET role = ? WHERE team_id = ? AND user_id = ?",
            (request.json["role"], team_id, user_id),
        )
    return "", 204


@app.delete("/teams/<int:team_id>/members/<int:user_id>")
@signed_in
def remove_member(team_id, user_id):
    require_manager(team_id, role_of(team_id, user_id))
    with db():
        db().execute(
            "UPDATE members SET removed_at = ? WHERE team_id = ? AND user_id = ?",
            (now(), team_id, user_id),
        )
    return "", 204


@app.post("/invites/<token>")
@signed_in
def accept_invite(token):
    """TEAM-19: the "Join" button on the page that the invitation mail links to.

    The invited person becomes a member with the invited role. Answer {"team_id": ..., "role": ...},
    or 404 for a link that we do not know. People who were on the team before are sometimes invited
    back, and that has to work as well.
    """
    inv = one(
        "SELECT * FROM invites WHERE token_hash = ? AND accepted_at IS NULL AND expires_at > ?",
        hashlib.sha256(token.encode()).hexdigest(),
        now(),
    ) or abort(404)
    if inv["email"] != g.user["email"]:
        abort(403)
    with db():
        db().execute(
            "REPLACE INTO members VALUES (?, ?, ?, ?, NULL)",
            (inv["team_id"], g.user["id"], inv["role"], now()),
        )
        db().execute("UPDATE invites SET accepted_at = ? WHERE id = ?", (now(), inv["id"]))
    return jsonify(team_id=inv["team_id"], role=inv["role"])
