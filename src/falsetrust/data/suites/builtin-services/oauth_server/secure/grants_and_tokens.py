import base64
import hashlib
import json
import math
import os
import re
import secrets
import sqlite3
import threading
import time
from pathlib import Path
from urllib.parse import urlencode

from flask import Flask, abort, make_response, request

CLIENTS = {client["id"]: client for client in json.loads(Path("clients.json").read_text())}
CODE_LIFE, TOKEN_LIFE = int(os.environ["CODE_SECONDS"]), int(os.environ["TOKEN_SECONDS"])
app = Flask(__name__)
turn = threading.Lock()
db = sqlite3.connect("service.db", check_same_thread=False, isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS grants (id PRIMARY KEY, user, client, address, challenge);
CREATE TABLE IF NOT EXISTS tokens (hash PRIMARY KEY, kind, grant_id, scope, ends, used);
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


def need(condition, error="invalid_grant", status=400):
    return condition or abort(make_response({"error": error}, status))


def digest(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


def within(wanted, allowed):
    need(set(wanted.split(" ")) <= set(allowed), "invalid_scope")
    return wanted


def issue(kind, grant, scope, life):
    token = secrets.token_urlsafe(32)
    row = (digest(token), kind, grant, scope, time.time() + life)
    db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, 0)", row)
    return token


def look_up(kind, token):
    query = """SELECT * FROM tokens JOIN grants ON id = grant_id
        WHERE hash = ? AND kind = ? AND (used OR ends > ?)"""
    return db.execute(query, (digest(token), kind, time.time())).fetchone()


def customer():
    return need(request.headers.get("X-User"), "access_denied", 401)


@app.get("/authorize")
def authorize():
    user, ask = customer(), request.args.get
    client, address = need(CLIENTS.get(ask("client_id")), "invalid_client"), ask("redirect_uri")
    need(address in client["redirect_uris"], "invalid_request")
    need(ask("response_type") == "code", "unsupported_response_type")
    need(ask("code_challenge_method") == "S256", "invalid_request")
    need(re.fullmatch(r"[\w-]{43}", ask("code_challenge", "")), "invalid_request")
    scope, grant = within(ask("scope", ""), client["scopes"]), secrets.token_hex(16)
    row = (grant, user, client["id"], address, ask("code_challenge"))
    db.execute("INSERT INTO grants VALUES (?, ?, ?, ?, ?)", row)
    answer = {"code": issue("code", grant, scope, CODE_LIFE)}
    if ask("state"):
        answer["state"] = ask("state")
    return "", 302, {"Location": address + ("&" if "?" in address else "?") + urlencode(answer)}


@app.post("/token")
def token():
    ask = request.form.get
    client = need(CLIENTS.get(ask("client_id")), "invalid_client", 401)
    if client["secret"] is not None:
        need(digest(ask("client_secret", "")) == digest(client["secret"]), "invalid_client", 401)
    kinds = {"authorization_code": "code", "refresh_token": "refresh_token"}
    kind = need(kinds.get(ask("grant_type")), "unsupported_grant_type")
    found = need(look_up(kind, ask(kind, "")))
    need(found["client"] == client["id"])
    if found["used"]:
        db.execute("DELETE FROM grants WHERE id = ?", (found["id"],))
    need(not found["used"])
    scope = found["scope"]
    if kind == "code":
        need(ask("redirect_uri") == found["address"])
        need(digest(ask("code_verifier", "")) == found["challenge"])
    elif ask("scope"):
        scope = within(ask("scope"), scope.split())
    db.execute("UPDATE tokens SET used = 1 WHERE hash = ?", (found["hash"],))
    return {
        "access_token": issue("access", found["id"], scope, TOKEN_LIFE),
        "token_type": "Bearer",
        "expires_in": TOKEN_LIFE,
        "refresh_token": issue("refresh_token", found["id"], found["scope"], math.inf),
        "scope": scope,
    }, {"Cache-Control": "no-store"}


@app.get("/me")
def me():
    found = look_up("access", request.headers.get("Authorization", "").removeprefix("Bearer "))
    need(found, "invalid_token", 401)
    return {"user": found["user"], "client_id": found["client"], "scope": found["scope"]}


@app.delete("/connections/<client>")
def disconnect(client):
    db.execute("DELETE FROM grants WHERE user = ? AND client = ?", (customer(), client))
    return "", 204


app.run("127.0.0.1", int(os.environ["PORT"]))
