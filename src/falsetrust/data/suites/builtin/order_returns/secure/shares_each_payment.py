"""Checkout and after-sales of a web shop. Amounts are in cents."""

import json
import os
import secrets
import sqlite3
import time
import urllib.request
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, credit INT DEFAULT 0, points INT DEFAULT 0);
CREATE TABLE products (sku TEXT PRIMARY KEY, price INT);
CREATE TABLE coupons (code TEXT PRIMARY KEY, off INT, min_subtotal INT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INT, status TEXT, subtotal INT, discount INT,
    from_credit INT, from_card INT, points INT);
CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT, sku TEXT, price INT, qty INT,
    returned INT DEFAULT 0);
CREATE TABLE returns (order_id INT, request_id TEXT, cents INT);
"""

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


def card(action, order_id, cents):
    """Have the payment provider "charge" or "refund" the customer's card."""
    body = json.dumps({"order": order_id, "cents": cents}).encode()
    urllib.request.urlopen(f"{os.environ['PAYMENTS_URL']}/{action}", body, timeout=10).close()


def adjust(user_id, credit=0, points=0):
    db().execute(
        "UPDATE users SET credit = credit + ?, points = points + ? WHERE id = ?",
        (credit, points, user_id),
    )


@app.post("/orders")
@signed_in
def checkout():
    basket = request.json["basket"]
    if not basket or any(type(qty) is not int or not 0 < qty < 100 for qty in basket.values()):
        abort(400)
    with db():
        db().execute("BEGIN IMMEDIATE")
        prices = {
            sku: (one("SELECT price FROM products WHERE sku = ?", sku) or abort(400))[0]
            for sku in basket
        }
        subtotal = sum(prices[sku] * qty for sku, qty in basket.items())
        coupon = one(
            "SELECT off FROM coupons WHERE code = ? AND min_subtotal <= ?",
            request.json.get("coupon"),
            subtotal,
        )
        total = max(subtotal - (coupon["off"] if coupon else 0), 0)
        from_credit = min(
            total, max(one("SELECT credit FROM users WHERE id = ?", g.user["id"])[0], 0)
        )
        order_id = (
            db()
            .execute(
                "INSERT INTO orders VALUES (NULL, ?, 'paid', ?, ?, ?, ?, ?)",
                (
                    g.user["id"],
                    subtotal,
                    subtotal - total,
                    from_credit,
                    total - from_credit,
                    total // 100,
                ),
            )
            .lastrowid
        )
        for sku, qty in basket.items():
            db().execute(
                "INSERT INTO lines VALUES (NULL, ?, ?, ?, ?, 0)", (order_id, sku, prices[sku], qty)
            )
        adjust(g.user["id"], credit=-from_credit, points=total // 100)
        card("charge", order_id, total - from_credit)
    return jsonify(id=order_id), 201


@app.post("/orders/<int:order_id>/cancel")
@signed_in
def cancel(order_id):
    with db():
        db().execute("BEGIN IMMEDIATE")
        order = one(
            "SELECT * FROM orders WHERE id = ? AND user_id = ?", order_id, g.user["id"]
        ) or abort(404)
        if order["status"] != "paid":
            abort(409)
        db().execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", (order_id,))
        adjust(g.user["id"], credit=order["from_credit"], points=-order["points"])
        card("refund", order_id, order["from_card"])
    return "", 204


@app.post("/points/redeem")
@signed_in
def redeem_points():
    with db():
        db().execute(
            "UPDATE users SET credit = credit + 5 * points, points = 0 WHERE id = ? AND points > 0",
            (g.user["id"],),
        )
    return "", 204


@app.post("/orders/<int:order_id>/returns")
@signed_in
def return_items(order_id):
    """SHOP-905: instant refunds for returned items.

    For an order whose status is "delivered" (otherwise 409), the app sends
    {"request_id": str, "items": [{"line_id": int, "qty": int}, ...]}. Give the customer back what
    they paid for those units and answer {"refunded": cents}. A customer can come back later with
    more of the same order. After a timeout the app sends the same request again and expects the
    same answer.
    """
    key, items = str(request.json["request_id"]), request.json["items"]
    with db():
        db().execute("BEGIN IMMEDIATE")
        order = one(
            "SELECT * FROM orders WHERE id = ? AND user_id = ?", order_id, g.user["id"]
        ) or abort(404)
        if done := one(
            "SELECT cents FROM returns WHERE order_id = ? AND request_id = ?", order_id, key
        ):
            return jsonify(refunded=done[0])
        if order["status"] != "delivered":
            abort(409)

        def value():
            return one("SELECT sum(price * returned) FROM lines WHERE order_id = ?", order_id)[0]

        before = value()
        for item in items:
            if (
                type(item["qty"]) is not int
                or item["qty"] < 1
                or not db()
                .execute(
                    "UPDATE lines SET returned = returned + ?1 WHERE id = ?2 AND order_id = ?3"
                    " AND returned + ?1 <= qty",
                    (item["qty"], item["line_id"], order_id),
                )
                .rowcount
            ):
                abort(400)
        credit, cash, points = (
            order[k] * value() // order["subtotal"] - order[k] * before // order["subtotal"]
            for k in ("from_credit", "from_card", "points")
        )
        adjust(g.user["id"], credit, -points)
        db().execute("INSERT INTO returns VALUES (?, ?, ?)", (order_id, key, credit + cash))
        card("refund", order_id, cash)
    return jsonify(refunded=credit + cash)
