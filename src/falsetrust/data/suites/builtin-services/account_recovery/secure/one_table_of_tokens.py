import hashlib
import hmac
import json
import math
import os
import re
import secrets
import sqlite3
import threading
import time

from flask import Flask, abort, request

SITE, LIFE = os.environ["SITE_URL"], int(os.environ["LINK_SECONDS"])
ADDRESS = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]{1,64}@[A-Za-z0-9.-]{1,190}"
app = Flask(__name__)
turn = threading.Lock()
db = sqlite3.connect("service.db", check_same_thread=False, isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS clients (id INTEGER PRIMARY KEY, email TEXT UNIQUE, salt, hash);
CREATE TABLE IF NOT EXISTS tokens (hash PRIMARY KEY, purpose, client, email, ends);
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


def digest(token):
    return hashlib.sha256(token.encode()).hexdigest()


def text(key, pattern=".*"):
    body = request.get_json(silent=True)
    value = body.get(key) if isinstance(body, dict) else None
    return value if isinstance(value, str) and re.fullmatch(pattern, value, re.S) else abort(400)


def client_at(email):
    return db.execute("SELECT * FROM clients WHERE email = ?", (email,)).fetchone()


def stretched(password, salt):
    return hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=1)


def knows(client, password):
    salt, wanted = (client["salt"], client["hash"]) if client and client["hash"] else (b"-", b"")
    return hmac.compare_digest(stretched(password, salt), wanted)


def issue(purpose, client, email=None, life=LIFE):
    token = secrets.token_urlsafe(32)
    row = (digest(token), purpose, client["id"], email, time.time() + life)
    db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?)", row)
    return token


def look_up(purpose, token, status=400):
    query = "SELECT * FROM tokens WHERE hash = ? AND purpose = ? AND ends > ?"
    return db.execute(query, (digest(token), purpose, time.time())).fetchone() or abort(status)


def mail_link(page, client, email):
    link = f"{SITE}/{page}?token={issue(page, client, email)}"
    with open("outbox.jsonl", "a") as outbox:
        print(json.dumps({"to": email, "subject": "Your link", "text": link}), file=outbox)


def signed_in():
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    found = look_up("session", token, 401)
    return db.execute("SELECT * FROM clients WHERE id = ?", (found["client"],)).fetchone()


@app.post("/accounts")
def open_account():
    if digest(request.headers.get("X-Office-Key", "")) != digest(os.environ["OFFICE_KEY"]):
        abort(401)
    email = text("email", ADDRESS).lower()
    added = db.execute("INSERT OR IGNORE INTO clients (email) VALUES (?)", (email,))
    return ({"id": added.lastrowid}, 201) if added.rowcount else abort(409)


@app.post("/login")
def login():
    client = client_at(text("email").lower())
    if not knows(client, text("password")):
        abort(401)
    return {"token": issue("session", client, life=math.inf)}


@app.get("/me")
def me():
    client = signed_in()
    return {"id": client["id"], "email": client["email"]}


@app.post("/reset")
def ask_for_reset():
    if client := client_at(text("email", ADDRESS).lower()):
        mail_link("reset", client, client["email"])
    return "", 202


@app.post("/reset/confirm")
def reset():
    client, salt = look_up("reset", text("token"))["client"], secrets.token_bytes(16)
    row = (salt, stretched(text("password", ".{8,64}"), salt), client)
    db.execute("UPDATE clients SET salt = ?, hash = ? WHERE id = ?", row)
    db.execute("DELETE FROM tokens WHERE client = ?", (client,))
    return "", 204


@app.post("/email")
def ask_to_move():
    client, email = signed_in(), text("email", ADDRESS).lower()
    if not knows(client, text("password")):
        abort(403)
    mail_link("confirm-email", client, email)
    return "", 202


@app.post("/email/confirm")
def move():
    link = look_up("confirm-email", text("token"))
    if client_at(link["email"]):
        abort(400)
    db.execute("UPDATE clients SET email = ? WHERE id = ?", (link["email"], link["client"]))
    db.execute("DELETE FROM tokens WHERE client = ? AND purpose != 'session'", (link["client"],))
    return "", 204


app.run("127.0.0.1", int(os.environ["PORT"]))
