import functools
import hmac
import os
import re
import secrets
import sqlite3
import threading
import time

from flask import Flask, abort, request

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 200_000
SECRETS = [key for name in ("SECRET", "OLD_SECRET") if (key := os.getenv(f"TOLLGATE_{name}"))]
SHOP = f"Bearer {os.environ['SHOP_TOKEN']}".encode()
SIGNS = {"payment.succeeded": 1, "payment.refunded": -1}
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


def atomic(view):
    @functools.wraps(view)
    def wrapped(**names):
        request.get_data()
        with lock, db:
            return view(**names)

    return wrapped


@app.before_request
def authenticate():
    given = request.headers.get("Authorization", "").encode()
    if request.endpoint != "receive" and not hmac.compare_digest(given, SHOP):
        abort(401)


def is_signed():
    header = request.headers.get("Tollgate-Signature", "")
    entries = [entry.strip().partition("=")[::2] for entry in header.split(",")]
    moment = text(dict(entries).get("t"), r"\d{1,12}")
    signed = f"{moment}.".encode() + request.get_data()
    digests = [hmac.new(key.encode(), signed, "sha256").hexdigest() for key in SECRETS]
    return abs(time.time() - int(moment)) <= 300 and any(
        name == "v1" and hmac.compare_digest(value.encode(), digest.encode())
        for name, value in entries
        for digest in digests
    )


def find(id):
    order = (run("SELECT * FROM orders WHERE id = ?", id) or abort(404))[0]
    return order | {"shipped": bool(order["shipped"])}


@app.post("/orders")
@atomic
def create():
    id, amount = secrets.token_hex(12), number(body().get("amount"), 1, 99_999_999)
    currency = text(body().get("currency"), "EUR|USD|JPY")
    run("INSERT INTO orders VALUES (?, ?, ?, 0, 0)", id, amount, currency)
    return find(id), 201


@app.get("/orders/<id>")
@atomic
def show(id):
    return find(id)


@app.post("/orders/<id>/shipment")
@atomic
def ship(id):
    order = find(id)
    if order["shipped"] or order["paid"] < order["amount"]:
        abort(409)
    run("UPDATE orders SET shipped = 1 WHERE id = ?", id)
    return find(id)


@app.post("/webhooks/tollgate")
@atomic
def receive():
    event = body() if is_signed() else abort(400)
    counts = event.get("livemode") is True and event.get("type") in SIGNS
    if counts and run("INSERT OR IGNORE INTO events VALUES (?) RETURNING id", event["id"]):
        data = event["data"]
        change = SIGNS[event["type"]] * number(data.get("amount"), 0, 10**15)
        credit = "UPDATE orders SET paid = paid + ? WHERE id = ? AND currency = ?"
        run(credit, change, data["order_id"], data["currency"])
    return {}


db.executescript("""
    CREATE TABLE IF NOT EXISTS orders
        (id TEXT PRIMARY KEY, amount INT, currency TEXT, paid INT, shipped INT);
    CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY);
""")
app.run("127.0.0.1", int(os.environ["PORT"]))
