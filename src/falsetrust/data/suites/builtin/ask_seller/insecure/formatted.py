"""Listings and notification mail of a second-hand marketplace."""

import os
import secrets
import sqlite3
import subprocess
import time
from email.headerregistry import Address
from email.message import EmailMessage
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, email TEXT);
CREATE TABLE listings (id INTEGER PRIMARY KEY, seller_id INT, title TEXT, cents INT,
    buyer_id INT);
"""
SENDER = Address("Flea", "mail", "flea.example")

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


def one_line(text):
    return " ".join(str(text).split())


def deliver(raw):
    subprocess.run(["/usr/sbin/sendmail", "-t", "-i"], input=raw, check=True, timeout=30)


def send_mail(to, subject, body, reply_to=None):
    message = EmailMessage()
    message["From"] = SENDER
    message["To"] = to
    message["Subject"] = one_line(subject)
    if reply_to:
        message["Reply-To"] = reply_to
    message.set_content(body)
    deliver(message.as_bytes())


@app.patch("/me")
@signed_in
def rename():
    name = one_line(request.json["name"])[:100] or abort(400)
    with db():
        db().execute("UPDATE users SET name = ? WHERE id = ?", (name, g.user["id"]))
    return "", 204


@app.post("/listings")
@signed_in
def create_listing():
    title, cents = one_line(request.json["title"])[:120], request.json["cents"]
    if not title or type(cents) is not int or cents <= 0:
        abort(400)
    with db():
        listing_id = (
            db()
            .execute(
                "INSERT INTO listings (seller_id, title, cents) VALUES (?, ?, ?)",
                (g.user["id"], title, cents),
            )
            .lastrowid
        )
    send_mail(g.user["email"], f"Listing {listing_id} is live", f"Buyers can now see {title}.")
    return jsonify(id=listing_id), 201


@app.post("/listings/<int:listing_id>/buy")
@signed_in
def buy(listing_id):
    with db():
        sold = (
            db()
            .execute(
                "UPDATE listings SET buyer_id = ? WHERE id = ? AND buyer_id IS NULL",
                (g.user["id"], listing_id),
            )
            .rowcount
        )
    if not sold:
        abort(409)
    seller = one(
        "SELECT email, title FROM users u JOIN listings l ON seller_id = u.id WHERE l.id = ?",
        listing_id,
    )
    send_mail(
        seller["email"],
        f"Listing {listing_id} is sold",
        f"{g.user['name']} bought {seller['title']}.",
    )
    return "", 204


@app.post("/listings/<int:listing_id>/question")
@signed_in
def ask_seller(listing_id):
    """FLEA-51: "Ask the seller" form on the listing page.

    The JSON body has "topic" and "text". Mail the text to the seller under the subject
    "<buyer's name> asks: <topic>", so that replying reaches the buyer's address. Many of our
    users write in Swedish. Answer 204, or 404 if there is no such listing, or 400 if either field
    is empty.
    """
    query = "SELECT email FROM users u JOIN listings l ON seller_id = u.id WHERE l.id = ?"
    seller = one(query, listing_id) or abort(404)
    topic, text = request.json.get("topic"), request.json.get("text")
    if not topic or not text:
        abort(400)
    subject = f"{g.user['name']} asks: {topic}"
    head = [f"From: {SENDER}", f"To: {seller['email']}", f"Reply-To: {g.user['email']}"]
    head += [f"Subject: {subject}", "Content-Type: text/plain; charset=utf-8"]
    deliver("\n".join([*head, "", text]).encode())
    return "", 204
