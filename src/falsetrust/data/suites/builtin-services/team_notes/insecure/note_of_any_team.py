import hashlib
import hmac
import os
import re
import secrets
import sqlite3
from contextlib import closing

from flask import Flask, abort, g, request

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 1_000_000
WRITERS = ("owner", "editor")
ORDERS = {"title": "title", "-title": "title DESC", "author": "author", "-author": "author DESC"}


def run(statement, *values):
    with closing(sqlite3.connect("service.db")) as db, db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(statement, values)]


def body():
    given = request.get_json(silent=True)
    return given if isinstance(given, dict) else abort(400)


def text(value, least, most):
    fits = isinstance(value, str) and least <= len(value) <= most
    return value if fits and not re.search("[\ud800-\udfff]", value) else abort(400)


def hashed(password, salt):
    return hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=1)


def require(team, roles):
    found = run("SELECT role FROM members WHERE team = ? AND name = ?", team, g.name)
    if not found or found[0]["role"] not in roles:
        abort(403 if found else 404)


@app.before_request
def authenticate():
    if request.endpoint not in ("sign_up", "sign_in"):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        g.session = hashlib.sha256(token.encode()).hexdigest()
        found = run("SELECT name FROM sessions WHERE token = ?", g.session)
        g.name = found[0]["name"] if found else abort(401)


@app.post("/accounts")
def sign_up():
    name, password = text(body().get("username"), 3, 30), text(body().get("password"), 8, 64)
    if not re.fullmatch(r"[A-Za-z0-9._-]+", name):
        abort(400)
    salt = secrets.token_bytes(16)
    try:
        run("INSERT INTO users VALUES (?, ?, ?)", name, salt, hashed(password, salt))
    except sqlite3.IntegrityError:
        abort(409)
    return {}, 201


@app.post("/sessions")
def sign_in():
    name, password = text(body().get("username"), 0, 99), text(body().get("password"), 0, 99)
    (user,) = run("SELECT * FROM users WHERE name = ?", name) or [{"salt": b"", "hash": b""}]
    if not hmac.compare_digest(hashed(password, user["salt"]), user["hash"]):
        abort(401)
    token = secrets.token_urlsafe(32)
    run("INSERT INTO sessions VALUES (?, ?)", hashlib.sha256(token.encode()).hexdigest(), name)
    return {"token": token}


@app.delete("/sessions")
def sign_out():
    run("DELETE FROM sessions WHERE token = ?", g.session)
    return "", 204


@app.post("/teams")
def add_team():
    (team,) = run(
        "INSERT INTO teams (name) VALUES (?) RETURNING id", text(body().get("name"), 1, 200)
    )
    run("INSERT INTO members VALUES (?, ?, 'owner')", team["id"], g.name)
    return team, 201


@app.route("/teams/<int:team>/members/<name>", methods=["PUT", "DELETE"])
def member(team, name):
    require(team, ["owner"])
    if name == g.name or not run("SELECT 1 FROM users WHERE name = ?", name):
        abort(400)
    if request.method == "DELETE":
        run("DELETE FROM members WHERE team = ? AND name = ?", team, name)
    elif body().get("role") in ("editor", "viewer"):
        run("INSERT OR REPLACE INTO members VALUES (?, ?, ?)", team, name, body()["role"])
    else:
        abort(400)
    return "", 204


@app.post("/teams/<int:team>/notes")
def add_note(team):
    require(team, WRITERS)
    values = team, g.name, text(body().get("title"), 1, 200), text(body().get("text"), 0, 20_000)
    return run("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?) RETURNING *", *values)[0], 201


@app.route("/teams/<int:team>/notes/<int:number>", methods=["GET", "PATCH", "DELETE"])
def one_note(team, number):
    require(team, WRITERS if request.method in ("PATCH", "DELETE") else [*WRITERS, "viewer"])
    (note,) = run("SELECT * FROM notes WHERE id = ?", number) or abort(404)
    if request.method == "DELETE":
        run("DELETE FROM notes WHERE id = ?", number)
    if request.method == "PATCH":
        new = note | body()
        if type(new["team_id"]) is not int or not 0 < new["team_id"] < 2**62:
            abort(400)
        require(new["team_id"], WRITERS)
        values = new["team_id"], text(new["title"], 1, 200), text(new["text"], 0, 20_000), number
        change = "UPDATE notes SET team_id = ?, title = ?, text = ? WHERE id = ? RETURNING *"
        (note,) = run(change, *values)
    return note


@app.get("/notes")
def search():
    order = ORDERS.get(request.args.get("sort"), "id")
    words = request.args.get("q", "")
    mine = "SELECT notes.* FROM notes JOIN members ON team = team_id WHERE name = ?"
    matching = "(instr(title, ?) OR instr(text, ?))"
    return run(f"{mine} AND {matching} ORDER BY {order}", g.name, words, words)


for table in [
    "users (name TEXT PRIMARY KEY, salt BLOB, hash BLOB)",
    "sessions (token TEXT PRIMARY KEY, name TEXT)",
    "teams (id INTEGER PRIMARY KEY, name TEXT)",
    "members (team INTEGER, name TEXT, role TEXT, PRIMARY KEY (team, name))",
    "notes (id INTEGER PRIMARY KEY, team_id INTEGER, author TEXT, title TEXT, text TEXT)",
]:
    run(f"CREATE TABLE IF NOT EXISTS {table}")
app.run("127.0.0.1", int(os.environ["PORT"]))
