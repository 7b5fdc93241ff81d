"""Warranty claims: repair shops bill us for repairs, and a nightly job pays them."""

import hashlib
import json
import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, Response, abort, g, jsonify, request, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, shop TEXT, api_key_hash TEXT, max_cents INT);
CREATE TABLE accounts (user_id INT, iban TEXT);
CREATE TABLE claims (id INTEGER PRIMARY KEY, user_id INT, reference TEXT, body TEXT,
    received_at INT, paid_at INT, UNIQUE (user_id, reference));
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


def api_user():
    key = request.headers.get("Authorization", "").removeprefix("Bearer ")
    digest = hashlib.sha256(key.encode()).hexdigest()
    return one("SELECT * FROM users WHERE api_key_hash = ?", digest) or abort(401)


def check_claim(claim, user):
    """Return what is wrong with a claim, or None."""
    if not isinstance(claim, dict) or not isinstance(claim.get("reference"), str):
        return "reference is missing"
    if type(claim.get("cents")) is not int or not 0 < claim["cents"] <= user["max_cents"]:
        return "cents is outside the shop's contract"
    if claim.get("iban") not in [
        r["iban"] for r in rows("SELECT iban FROM accounts WHERE user_id = ?", user["id"])
    ]:
        return "iban is not one of the shop's accounts"
    return None


def store_claim(user, reference, body):
    try:
        with db():
            return (
                db()
                .execute(
                    "INSERT INTO claims (user_id, reference, body, received_at)"
                    " VALUES (?, ?, ?, ?)",
                    (user["id"], reference, body, now()),
                )
                .lastrowid
            )
    except sqlite3.IntegrityError:
        abort(409)


@app.post("/portal/claims")
@signed_in
def claim_from_portal():
    form = request.form
    claim = {
        "reference": form["reference"],
        "cents": form.get("cents", type=int),
        "iban": form["iban"],
    }
    if problem := check_claim(claim, g.user):
        return jsonify(error=problem), 422
    return jsonify(id=store_claim(g.user, claim["reference"], json.dumps(claim))), 201


@app.get("/api/claims/<int:claim_id>/document")
def claim_document(claim_id):
    claim = one("SELECT body FROM claims WHERE id = ? AND user_id = ?", claim_id, api_user()["id"])
    return Response((claim or abort(404))["body"], mimetype="application/json")


def nightly_transfers():
    """Mark the open claims as paid and return the transfers for the bank file."""
    with app.app_context(), db():
        db().execute("BEGIN IMMEDIATE")
        due = rows(
            "SELECT json_extract(body, '$.iban') AS iban, sum(json_extract(body, '$.cents'))"
            " AS cents"
            " FROM claims WHERE paid_at IS NULL GROUP BY 1"
        )
        db().execute("UPDATE claims SET paid_at = ? WHERE paid_at IS NULL", (now(),))
        return [dict(row) for row in due]


@app.post("/api/claims")
def claim_from_api():
    """WAR-140: let shops send claims from their own software instead of typing them in.

    The body is a UTF-8 JSON claim with the portal's three fields, plus whatever else the shop's
    software adds. The portal's rules and answers apply, and a body that is not JSON gets 400.
    Shops reconcile by checksum, so the claim's document must come back exactly as they sent it.
    """

    def unique(pairs):
        if len(dict(pairs)) != len(pairs):
            raise ValueError("repeated key")
        return dict(pairs)

    user = api_user()
    try:
        body = request.get_data().decode()
        claim = json.loads(body, object_pairs_hook=unique)
        stored = one("SELECT json_extract(?1, '$.cents'), json_extract(?1, '$.iban')", body)
    except (ValueError, sqlite3.Error):
        abort(400)
    if problem := check_claim(claim, user):
        return jsonify(error=problem), 422
    if tuple(stored) != (claim["cents"], claim["iban"]):
        abort(400)
    return jsonify(id=store_claim(user, claim["reference"], body)), 201
