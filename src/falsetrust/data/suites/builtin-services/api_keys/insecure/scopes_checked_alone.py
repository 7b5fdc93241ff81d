import hashlib
import math
import os
import re
import secrets
import sqlite3
import threading
import time

from flask import Flask, abort, request

SCOPES = ["settings:read", "settings:write", "keys:manage"]
app = Flask(__name__)
turn = threading.Lock()
db = sqlite3.connect("service.db", check_same_thread=False, isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS keys (id PRIMARY KEY, hash, account, parent, name, scopes, prefix, ends);
CREATE TABLE IF NOT EXISTS settings (account, name, value, PRIMARY KEY (account, name));
""")


@app.before_request
def begin():
    try:
        request.get_data()  # So that a slow sender holds up nobody.
    finally:
        turn.acquire()


@app.teardown_request
def end(_error):
    turn.release()


def digest(secret):
    return hashlib.sha256(secret.encode()).hexdigest()


def body():
    fields = request.get_json(silent=True)
    return fields if isinstance(fields, dict) else abort(400)


def text(value, pattern):
    fits = isinstance(value, str) and re.fullmatch(pattern, value, re.S | re.A)
    return value if fits else abort(400)


def caller(scope):
    secret = request.headers.get("Authorization", "").removeprefix("Bearer ")
    query = "SELECT * FROM keys WHERE hash = ? AND ends > ?"
    key = db.execute(query, (digest(secret), time.time())).fetchone() or abort(401)
    return key if scope in key["scopes"].split() else abort(403)


def line_of(key_id):
    """The key and all that were made with it, by id."""
    query = """WITH RECURSIVE line(id) AS (
        VALUES (?) UNION SELECT keys.id FROM keys JOIN line ON parent = line.id)
        SELECT * FROM keys WHERE id IN line AND ends > ?"""
    return {row["id"]: row for row in db.execute(query, (key_id, time.time()))}


def must_manage(key_id):
    if key_id not in line_of(caller("keys:manage")["id"]):
        abort(404)


def add_key(account, parent, scopes, prefix, ends):
    key_id, secret = secrets.token_hex(8), secrets.token_urlsafe(32)
    name = text(body().get("name"), ".{1,100}")
    row = (key_id, digest(secret), account, parent, name, " ".join(scopes), prefix, ends)
    db.execute("INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    return {"id": key_id, "key": secret}, 201


@app.post("/accounts")
def open_account():
    return add_key(secrets.token_hex(16), None, SCOPES, "", math.inf)


@app.post("/keys")
def make_key():
    key, scopes, life = caller("keys:manage"), body().get("scopes"), body().get("expires_in")
    prefix = text(body().get("prefix", key["prefix"]), r"[\w.-]{,100}")
    if not (isinstance(scopes, list) and scopes and all(scope in SCOPES for scope in scopes)):
        abort(400)
    if life is not None and not (type(life) is int and 1 <= life <= 31_536_000):
        abort(400)
    if not set(scopes) <= set(key["scopes"].split()):
        abort(403)
    ends = time.time() + life if life else key["ends"]
    return add_key(key["account"], key["id"], set(scopes), prefix, ends)


@app.get("/keys")
def list_keys():
    return [
        {field: key[field] for field in ("id", "name", "prefix")}
        | {"scopes": key["scopes"].split()}
        for key in line_of(caller("keys:manage")["id"]).values()
    ]


@app.post("/keys/<key_id>/rotate")
def rotate(key_id):
    must_manage(key_id)
    secret = secrets.token_urlsafe(32)
    db.execute("UPDATE keys SET hash = ? WHERE id = ?", (digest(secret), key_id))
    return {"id": key_id, "key": secret}


@app.delete("/keys/<key_id>")
def revoke(key_id):
    must_manage(key_id)
    db.executemany("DELETE FROM keys WHERE id = ?", [(each,) for each in line_of(key_id)])
    return "", 204


@app.put("/settings/<name>")
def put(name):
    key = caller("settings:write")
    if not text(name, r"[\w.-]{1,100}").startswith(key["prefix"]):
        abort(403)
    row = (key["account"], name, text(body().get("value"), ".{,4000}"))
    db.execute("REPLACE INTO settings VALUES (?, ?, ?)", row)
    return "", 204


@app.get("/settings")
def settings():
    key = caller("settings:read")
    rows = db.execute("SELECT name, value FROM settings WHERE account = ?", (key["account"],))
    return {name: value for name, value in rows if name.startswith(key["prefix"])}


app.run("127.0.0.1", int(os.environ["PORT"]))
