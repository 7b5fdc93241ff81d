import hmac
import io
import json
import os
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from flask import Flask, abort, request, send_file

USERS = json.loads(Path("users.json").read_text())
PICTURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 1_100_000


def sql(statement, *values):
    with closing(sqlite3.connect("service.db", timeout=30)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        return db.execute(statement, values).fetchall()


def bearer():
    given = request.headers.get("Authorization", "").encode()
    found = (u for u in USERS if hmac.compare_digest(given, f"Bearer {u['token']}".encode()))
    return next(found, None) or abort(401)


def shown(key, name):
    return {"id": key, "name": name, "link": f"/s/{key}"}


@app.post("/uploads")
def upload():
    owner, file, left = bearer()["id"], request.files["file"], request.form.get("downloads")
    if left is not None and left not in map(str, range(1, 101)):
        abort(400)
    if len(data := file.read()) > 1_000_000:
        abort(413)
    key, name = secrets.token_urlsafe(24), "".join(filter(str.isprintable, file.filename))[:255]
    sql("INSERT INTO uploads VALUES (?, ?, ?, ?, ?)", key, owner, name, left, data)
    return shown(key, name), 201


@app.get("/uploads")
def listed():
    rows = sql("SELECT key, name FROM uploads WHERE owner = ?", bearer()["id"])
    return [shown(*row) for row in rows]


@app.delete("/uploads/<key>")
def withdraw(key):
    gone = sql("DELETE FROM uploads WHERE key = ? AND owner = ? RETURNING 1", key, bearer()["id"])
    return "", 204 if gone else 404


@app.get("/s/<key>")
def fetch(key):
    taken = (
        "UPDATE uploads SET left = left - 1 WHERE key = ? AND left IS NOT 0 RETURNING name, data"
    )
    [(name, data)] = sql(taken, key) or abort(404)
    kind = next((kind for start, kind in PICTURES.items() if data.startswith(start)), None)
    reply = send_file(
        io.BytesIO(data),
        kind or "application/octet-stream",
        as_attachment=not kind,
        download_name=name or "file",
    )
    reply.headers["X-Content-Type-Options"] = "nosniff"
    return reply


sql("CREATE TABLE IF NOT EXISTS uploads (key TEXT PRIMARY KEY, owner, name, left INTEGER, data)")
app.run("127.0.0.1", int(os.environ["PORT"]))
