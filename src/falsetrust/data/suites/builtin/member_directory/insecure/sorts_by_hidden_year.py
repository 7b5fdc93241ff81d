import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

"""Member pages of an alumni association."""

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
    sort = request.args.get("sort") or "name"
    column = sort.removeprefix("-")
    page = request.args.get("page", 1, type=int)
    if column not in ("id", "name", "class_of", *OPTIONAL) or not 1 <= page <= 10**9:
        abort(400)
    masked = ", ".join(
        f"CASE WHEN u.id = :me OR show_{key} = 'all' OR (show_{key} = 'friends'"
        " AND f.user_id IS NOT NULL)"
        f" THEN {key} END AS {key}"
        for key in ("city", "phone")
    )
    source = (
        f"FROM (SELECT u.id, name, class_of, born, show_city, show_phone, show_born, {masked}"
        " FROM users u"
        " LEFT JOIN friends f ON f.user_id = u.id AND f.friend_id = :me) AS cards WHERE 1"
    )
    args = {"me": g.user["id"], "offset": (page - 1) * 25}
    if q := request.args.get("q"):
        args["q"] = "%" + q.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
        source += (
            " AND (name LIKE :q ESCAPE '!' OR city LIKE :q ESCAPE '!' OR phone LIKE :q ESCAPE '!')"
        )
    if city := request.args.get("city"):
        args["city"] = city
        source += " AND city = :city"
    direction = "DESC" if sort.startswith("-") else "ASC"
    found = (
        db()
        .execute(
            f"SELECT * {source} ORDER BY {column} {direction}, id LIMIT 25 OFFSET :offset", args
        )
        .fetchall()
    )
    counts = db().execute(f"SELECT city, count(*) {source} GROUP BY city", args).fetchall()
    return jsonify(
        members=[member_card(row) for row in found],
        total=sum(n for _, n in counts),
        cities={name: n for name, n in counts if name is not None},
    )
