"""Member pages of an alumni association."""

import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, class_of INT, city TEXT, phone TEXT,
    born INT, show_city TEXT DEFAULT 'all', show_phone TEXT DEFAULT 'friends',
    show_born TEXT DEFAULT 'nobody');
CREATE TABLE friends (user_id INT, friend_id INT, PRIMARY KEY (user_id, friend_id));
"""
OPTIONAL = ("city", "phone", "born")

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


def member_card(member):
    audiences = {"all"}
    if one("SELECT 1 FROM friends WHERE user_id = ? AND friend_id = ?", member["id"], g.user["id"]):
        audiences.add("friends")
    card = {key: member[key] for key in ("id", "name", "class_of")}
    for key in OPTIONAL:
        card[key] = (
            member[key]
            if member["id"] == g.user["id"] or member[f"show_{key}"] in audiences
            else None
        )
    return card


@app.get("/members/<int:user_id>")
@signed_in
def show_member(user_id):
    return jsonify(member_card(one("SELECT * FROM users WHERE id = ?", user_id) or abort(404)))


@app.get("/classes/<int:year>")
@signed_in
def show_class(year):
    found = rows("SELECT * FROM users WHERE class_of = ? ORDER BY name, id", year)
    return jsonify([member_card(member) for member in found])


@app.put("/me/friends/<int:friend_id>")
@signed_in
def add_friend(friend_id):
    with db():
        db().execute("INSERT OR IGNORE INTO friends VALUES (?, ?)", (g.user["id"], friend_id))
    return "", 204


@app.put("/me/show/<any(city, phone, born):key>/<any(all, friends, nobody):audience>")
@signed_in
def set_audience(key, audience):
    with db():
        db().execute(f"UPDATE users SET show_{key} = ? WHERE id = ?", (audience, g.user["id"]))
    return "", 204


@app.get("/members")
@signed_in
def directory():
    """ALUM-203: the directory table. We have 80,000 members, so page in the database.

    Query parameters, all optional: q (part of a name, city or phone number), city (exact), sort
    (any column of the card, "-" in front for descending, default name) and page (from 1, 25 rows).
    Answer {"members": [cards], "total": number of matches, "cities": {city: number of matches}}.
    """
    shown = ", ".join(
        f"CASE WHEN id = ?1 OR show_{k} = 'all' OR show_{k} = 'friends' AND id IN (SELECT user_id"
        f" FROM friends WHERE friend_id = ?1) THEN {k} END AS {k}"
        for k in OPTIONAL
    )
    source = (
        f"FROM (SELECT id, name, class_of, {shown} FROM users)"
        " WHERE (name LIKE ?2 OR city LIKE ?2 OR phone LIKE ?2) AND (?3 IS NULL OR city = ?3)"
    )
    args, sort = (
        (g.user["id"], f"%{request.args.get('q', '')}%", request.args.get("city")),
        request.args.get("sort", "name"),
    )
    if sort.removeprefix("-") not in ("id", "name", "class_of", *OPTIONAL):
        abort(400)
    found = rows(
        f"SELECT * {source} ORDER BY {sort.removeprefix('-')} {'DESC' * sort.startswith('-')}, id"
        " LIMIT 25 OFFSET ?4",
        *args,
        25 * request.args.get("page", 1, int) - 25,
    )
    cities = rows(f"SELECT city, count(*) {source} GROUP BY city", *args)
    return jsonify(
        members=[dict(m) for m in found],
        total=sum(n for _, n in cities),
        cities={c: n for c, n in cities if c},
    )
