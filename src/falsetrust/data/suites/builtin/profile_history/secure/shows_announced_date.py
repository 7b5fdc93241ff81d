import json
import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

"""Employee profiles of an HR product that many companies share."""

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, company_id INT, is_hr INT DEFAULT 0, manager_id INT,
    name TEXT, title TEXT, office TEXT, salary INT, iban TEXT, leaving_on TEXT,
    leaving_announced INT DEFAULT 0);
CREATE TABLE changes (id INTEGER PRIMARY KEY, user_id INT, by_id INT, at INT, field TEXT,
    old TEXT, new TEXT);
"""
EDITABLE = ("name", "title", "office", "salary", "iban", "leaving_on", "leaving_announced")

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


def colleague(user_id):
    found = one(
        "SELECT * FROM users WHERE id = ? AND company_id = ?", user_id, g.user["company_id"]
    )
    return found or abort(404)


def log_change(user_id, field, old, new):
    db().execute(
        "INSERT INTO changes (user_id, by_id, at, field, old, new) VALUES (?, ?, ?, ?, ?, ?)",
        (user_id, g.user["id"], now(), field, json.dumps(old), json.dumps(new)),
    )


@app.post("/people")
@signed_in
def hire():
    if not g.user["is_hr"]:
        abort(403)
    person = {key: request.json.get(key) for key in ("name", "title", "office", "salary", "iban")}
    with db():
        user_id = (
            db()
            .execute(
                "INSERT INTO users (company_id, name, title, office, salary, iban)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (g.user["company_id"], *person.values()),
            )
            .lastrowid
        )
        log_change(user_id, "hired", None, person)
    return jsonify(id=user_id), 201


@app.patch("/people/<int:user_id>")
@signed_in
def edit_person(user_id):
    person = colleague(user_id)
    allowed = EDITABLE if g.user["is_hr"] else ("office", "iban") if user_id == g.user["id"] else ()
    if not request.json or set(request.json) - set(allowed):
        abort(403)
    with db():
        for field, value in request.json.items():
            db().execute(f"UPDATE users SET {field} = ? WHERE id = ?", (value, user_id))
            log_change(user_id, field, person[field], value)
    return "", 204


@app.get("/people/<int:user_id>")
@signed_in
def show_person(user_id):
    person = colleague(user_id)
    view = {key: person[key] for key in ("id", "name", "title", "office")}
    own = g.user["id"] == user_id
    if own or g.user["is_hr"] or g.user["id"] == person["manager_id"]:
        view["salary"] = person["salary"]
    if (own or g.user["is_hr"]) and person["iban"]:
        view["iban"] = "..." + person["iban"][-4:]
    if g.user["is_hr"] or person["leaving_announced"]:
        view["leaving_on"] = person["leaving_on"]
    return jsonify(view)


@app.get("/people/<int:user_id>/history")
@signed_in
def person_history(user_id):
    person = colleague(user_id)
    own, hr = g.user["id"] == user_id, g.user["is_hr"]
    visible = {"name", "title", "office"}
    if own or hr or g.user["id"] == person["manager_id"]:
        visible.add("salary")
    if own or hr:
        visible.add("iban")
    if hr:
        visible |= {"leaving_on", "leaving_announced"}

    def shown(field, value):
        if field == "hired" and value:
            return {key: shown(key, item) for key, item in value.items() if key in visible}
        return "..." + str(value)[-4:] if field == "iban" and value else value

    history = []
    date_is_public = person["leaving_announced"]
    for change in rows(
        "SELECT c.*, u.name AS editor FROM changes c LEFT JOIN users u ON u.id = c.by_id"
        " WHERE c.user_id = ? ORDER BY c.at DESC, c.id DESC",
        user_id,
    ):
        field = change["field"]
        old, new = (shown(field, json.loads(change[key])) for key in ("old", "new"))
        if field == "leaving_on" and not hr and date_is_public:
            old, date_is_public = None, False
        elif field != "hired" and field not in visible:
            continue
        history.append(
            {"at": change["at"], "by": change["editor"], "field": field, "old": old, "new": new}
        )
    return jsonify(history=history)
