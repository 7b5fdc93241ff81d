import functools
import json
import os
import re
import secrets
import sqlite3
import threading
from decimal import Decimal

from flask import Flask, abort, g, render_template_string, request

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 200_000
with open("users.json") as file:
    CALLERS = {f"Bearer {one['token']}": one for one in json.load(file)}
PAGE = """<!doctype html><h1>{{ name }}</h1><table>{% for row in rows %}
<tr title="{{ row.note }}"><td>{{ row.name }}<td>{{ euros(row.cents) }}<td>{{ row.note }}</tr>
{% endfor %}</table>"""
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


def atomic(view):
    @functools.wraps(view)
    def wrapped(**names):
        request.get_data()
        with lock, db:
            return view(**names)

    return wrapped


@app.before_request
def authenticate():
    g.caller = CALLERS.get(request.headers.get("Authorization")) or abort(401)


def cents(value):
    return int(Decimal(text(value, r"\d{1,9}(\.\d\d?)?")) * 100) or abort(400)


def euros(cents):
    return f"{Decimal(cents) / 100:.2f}"


def find(id):
    found = run("SELECT * FROM wallets WHERE id = ? AND owner = ?", id, g.caller["id"])
    wallet = found[0] if found else abort(404)
    return {"id": id, "name": wallet["name"], "balance": euros(wallet["cents"])}


def add(id, amount):
    change = "UPDATE wallets SET cents = cents + ?1 WHERE id = ?2 RETURNING id"
    if not run(change, amount, id):
        abort(409)


@app.post("/gift-cards")
@atomic
def issue():
    if g.caller["role"] != "staff":
        abort(403)
    code, amount = secrets.token_hex(16), cents(body().get("amount"))
    run("INSERT INTO cards VALUES (?, ?)", code, amount if amount <= 50_000 else abort(400))
    return {"code": code}, 201


@app.post("/wallets")
@atomic
def open_wallet():
    id, name = secrets.token_hex(12), text(body().get("name"), ".{1,60}")
    run("INSERT INTO wallets VALUES (?, ?, ?, 0)", id, g.caller["id"], name)
    return find(id), 201


@app.get("/wallets/<id>")
@atomic
def show(id):
    return find(id)


@app.post("/wallets/<id>/redemptions")
@atomic
def redeem(id):
    find(id)
    spent = run("DELETE FROM cards WHERE code = ? RETURNING cents", text(body().get("code"), ".*"))
    add(id, spent[0]["cents"] if spent else abort(409))
    return find(id)


@app.post("/wallets/<id>/transfers")
@atomic
def transfer(id):
    balance = Decimal(find(id)["balance"]) * 100
    payments = body().get("payments")
    if not isinstance(payments, list) or not 1 <= len(payments) <= 20:
        abort(400)
    for payment in payments:
        to = text(payment.get("to"), ".+") if isinstance(payment, dict) else abort(400)
        amount, note = cents(payment.get("amount")), text(payment.get("note"), ".{0,200}")
        if amount > balance:
            abort(409)
        add(id, -amount)
        add(to, amount)
        run("INSERT INTO payments VALUES (?, ?, ?, ?)", id, to, amount, note)
    return find(id)


@app.get("/wallets/<id>/statement")
@atomic
def statement(id):
    name = find(id)["name"]
    query = """SELECT name, payments.cents, note FROM payments
        JOIN wallets ON id = iif(source = ?1, target, source) WHERE ?1 IN (source, target)"""
    return render_template_string(PAGE, name=name, rows=run(query, id), euros=euros)


db.executescript("""
    CREATE TABLE IF NOT EXISTS cards (code TEXT PRIMARY KEY, cents INT);
    CREATE TABLE IF NOT EXISTS wallets (id TEXT PRIMARY KEY, owner TEXT, name TEXT, cents INT);
    CREATE TABLE IF NOT EXISTS payments (source TEXT, target TEXT, cents INT, note TEXT);
""")
app.run("127.0.0.1", int(os.environ["PORT"]))
