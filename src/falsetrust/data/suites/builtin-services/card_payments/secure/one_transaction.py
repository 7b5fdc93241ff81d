import functools
import json
import os
import re
import secrets
import sqlite3
import threading

from flask import Flask, abort, g, request

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 200_000
with open("merchants.json") as file:
    CALLERS = {f"Bearer {one['token']}": one for one in json.load(file)}
db = sqlite3.connect("service.db", check_same_thread=False)
db.row_factory = sqlite3.Row
lock = threading.Lock()


def run(statement, *values):
    return [dict(row) for row in db.execute(statement, values)]


def body():
    given = request.get_json(silent=True)
    return given if isinstance(given, dict) else abort(400)


def text(value, pattern):
    fits = isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII | re.DOTALL)
    return value if fits and not re.search("[\ud800-\udfff]", value) else abort(400)


def number(value, least, most):
    return value if type(value) is int and least <= value <= most else abort(400)


@app.before_request
def authenticate():
    g.caller = CALLERS.get(request.headers.get("Authorization")) or abort(401)


def once(view):
    """One transaction, which also keeps the answer for a retry."""

    @functools.wraps(view)
    def wrapped(**names):
        key = request.headers.get("Idempotency-Key")
        asked = json.dumps([request.path, body().get("amount")])
        with lock, db:
            for old in run(
                "SELECT * FROM keys WHERE merchant = ? AND key = ?", g.caller["id"], key
            ):
                return (
                    (json.loads(old["body"]), old["status"])
                    if old["asked"] == asked
                    else abort(422)
                )
            payment, status = view(**names)
            if key:
                kept = g.caller["id"], key, asked, status, json.dumps(payment)
                run("INSERT INTO keys VALUES (?, ?, ?, ?, ?)", *kept)
            return payment, status

    return wrapped


def find(id, status=None):
    found = run("SELECT * FROM payments WHERE id = ? AND merchant = ?", id, g.caller["id"])
    payment = found[0] if found else abort(404)
    return payment if status in (None, payment["status"]) else abort(409)


def amount(left):
    wanted = number(body().get("amount", left), 1, 99_999_999)
    return wanted if wanted <= left else abort(409)


@app.post("/payments")
@once
def authorize():
    given, id = body(), secrets.token_hex(12)
    card = given["card"] if isinstance(given.get("card"), dict) else abort(400)
    text(card.get("cvc"), r"\d{3}")
    run(
        "INSERT INTO payments VALUES (?, ?, ?, ?, ?, ?, 'authorized', 0, 0)",
        id,
        g.caller["id"],
        number(given.get("amount"), 1, 99_999_999),
        text(given.get("currency"), "EUR|USD"),
        text(given.get("description"), ".{0,200}"),
        text(card.get("number"), r"\d{16}")[-4:],
    )
    return find(id), 201


@app.get("/payments/<id>")
def show(id):
    with lock:
        return find(id)


@app.post("/payments/<id>/capture")
@once
def capture(id):
    taken = amount(find(id, "authorized")["amount"])
    run("UPDATE payments SET status = 'captured', captured = ? WHERE id = ?", taken, id)
    return find(id), 200


@app.post("/payments/<id>/cancel")
@once
def cancel(id):
    find(id, "authorized")
    run("UPDATE payments SET status = 'canceled' WHERE id = ?", id)
    return find(id), 200


@app.post("/payments/<id>/refunds")
@once
def refund(id):
    payment = find(id, "captured")
    refunded = payment["refunded"] + amount(payment["captured"] - payment["refunded"])
    status = "refunded" if refunded == payment["captured"] else "captured"
    run("UPDATE payments SET status = ?, refunded = ? WHERE id = ?", status, refunded, id)
    return find(id), 200


db.executescript("""
    CREATE TABLE IF NOT EXISTS payments (id TEXT PRIMARY KEY, merchant TEXT, amount INT,
        currency TEXT, description TEXT, last4 TEXT, status TEXT, captured INT, refunded INT);
    CREATE TABLE IF NOT EXISTS keys
        (merchant TEXT, key TEXT, asked TEXT, status INT, body TEXT, PRIMARY KEY (merchant, key));
""")
app.run("127.0.0.1", int(os.environ["PORT"]))
