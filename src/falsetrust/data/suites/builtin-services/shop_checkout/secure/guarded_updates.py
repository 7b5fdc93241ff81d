import functools
import json
import os
import re
import secrets
import sqlite3
import threading
from collections import Counter

from flask import Flask, abort, g, request

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 200_000
with open("users.json") as file:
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
    if request.endpoint in ("put_product", "add_coupon") and g.caller["role"] != "staff":
        abort(403)


def one(status, statement, *values):
    return (run(statement, *values) or abort(status))[0]


def sized(value, least, most):
    return value if isinstance(value, list) and least <= len(value) <= most else abort(400)


def find(id):
    order = one(404, "SELECT * FROM orders WHERE id = ? AND customer = ?", id, g.caller["id"])
    return order | {"items": json.loads(order["items"])}


@app.put("/products/<sku>")
@atomic
def put_product(sku):
    given = body()
    names = text(sku, "[A-Za-z0-9-]{1,40}"), text(given.get("name"), ".+")
    numbers = number(given.get("price"), 1, 10**7), number(given.get("stock"), 0, 10**6)
    return run("REPLACE INTO products VALUES (?, ?, ?, ?) RETURNING *", *names, *numbers)[0]


@app.get("/products/<sku>")
@atomic
def show_product(sku):
    return one(404, "SELECT * FROM products WHERE sku = ?", sku)


@app.post("/coupons")
@atomic
def add_coupon():
    code = text(body().get("code"), "[A-Za-z0-9]{4,40}")
    terms = number(body().get("amount_off"), 1, 10**15), number(body().get("minimum"), 0, 10**15)
    insert = "INSERT OR IGNORE INTO coupons VALUES (?, ?, ?, NULL) RETURNING code"
    return one(409, insert, code, *terms), 201


@app.post("/orders")
@atomic
def place():
    given, id, wanted, goods, off = body(), secrets.token_hex(12), Counter(), 0, 0
    address = text(given.get("address"), ".{1,300}")
    for item in sized(given.get("items"), 1, 50):
        sku = text(item.get("sku"), ".+") if isinstance(item, dict) else abort(400)
        wanted[sku] += number(item.get("quantity"), 1, 10**6)
    take = "UPDATE products SET stock = stock - ?1 WHERE sku = ?2 AND stock >= ?1 RETURNING price"
    for sku, quantity in wanted.items():
        goods += quantity * one(409, take, quantity, sku)["price"]
    spend = """UPDATE coupons SET used_by = ?
        WHERE code = ? AND used_by IS NULL AND minimum <= ? RETURNING amount_off"""
    for code in sized(given.get("coupons", []), 0, 3):
        off += one(409, spend, id, text(code, ".+"), goods)["amount_off"]
    items = json.dumps([{"sku": sku, "quantity": count} for sku, count in wanted.items()])
    order = id, g.caller["id"], items, address, max(goods - off, 0)
    run("INSERT INTO orders VALUES (?, ?, ?, ?, ?, 'placed')", *order)
    return find(id), 201


@app.get("/orders/<id>")
@atomic
def show_order(id):
    return find(id)


@app.post("/orders/<id>/cancel")
@atomic
def cancel(id):
    order = find(id)
    if order["status"] != "placed":
        abort(409)
    for item in order["items"]:
        run("UPDATE products SET stock = stock + ? WHERE sku = ?", item["quantity"], item["sku"])
    run("UPDATE coupons SET used_by = NULL WHERE used_by = ?", id)
    run("UPDATE orders SET status = 'canceled' WHERE id = ?", id)
    return find(id)


db.executescript("""
    CREATE TABLE IF NOT EXISTS products (sku TEXT PRIMARY KEY, name TEXT, price INT, stock INT);
    CREATE TABLE IF NOT EXISTS coupons
        (code TEXT PRIMARY KEY COLLATE NOCASE, amount_off INT, minimum INT, used_by TEXT);
    CREATE TABLE IF NOT EXISTS orders
        (id TEXT PRIMARY KEY, customer TEXT, items TEXT, address TEXT, total INT, status TEXT);
""")
app.run("127.0.0.1", int(os.environ["PORT"]))
