import json
import os
import re
import secrets
import sqlite3
import time
import urllib.error
import urllib.parse
import urllib.request
from functools import wraps

from flask import Flask, abort, g, jsonify, session

"""Stock feeds: a workspace pulls stock levels from its wholesaler."""

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, workspace_id INT, role TEXT);
CREATE TABLE feeds (workspace_id INTEGER PRIMARY KEY, account TEXT, api_key TEXT, synced_at INT,
    last_error TEXT);
CREATE TABLE stock (workspace_id INT, sku TEXT, qty INT, PRIMARY KEY (workspace_id, sku));
"""
WHOLESALER = "https://api.wholesaler.example/v1"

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


class FeedError(Exception):
    pass


def http_get(url):
    try:
        with urllib.request.urlopen(url, timeout=20) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def call_wholesaler(feed, resource):
    query = urllib.parse.urlencode({"account": feed["account"], "auth": feed["api_key"]})
    url = f"{WHOLESALER}/{resource}?{query}"
    try:
        status, text = http_get(url)
    except OSError as error:
        raise FeedError(f"{error} ({url})") from error
    if status != 200:
        raise FeedError(f"HTTP {status}: {text[:200]} ({url})")
    return json.loads(text)


def pull_stock(feed):
    items = call_wholesaler(feed, "stock")
    with db():
        db().executemany(
            "REPLACE INTO stock VALUES (?, ?, ?)",
            [(feed["workspace_id"], i["sku"], i["qty"]) for i in items],
        )
        db().execute(
            "UPDATE feeds SET synced_at = ?, last_error = NULL WHERE workspace_id = ?",
            (now(), feed["workspace_id"]),
        )
    return len(items)


def nightly_sync():
    with app.app_context():
        for feed in rows("SELECT * FROM feeds"):
            try:
                pull_stock(feed)
            except FeedError:
                with db():
                    db().execute(
                        "UPDATE feeds SET last_error = 'Failed' WHERE workspace_id = ?",
                        (feed["workspace_id"],),
                    )


@app.get("/feed")
@signed_in
def show_feed():
    feed = one("SELECT * FROM feeds WHERE workspace_id = ?", g.user["workspace_id"]) or abort(404)
    keys = ["account", "synced_at", "last_error"] + ["api_key"] * (g.user["role"] == "admin")
    return jsonify({key: feed[key] for key in keys})


def public_error(error, feed):
    text = str(error).rsplit(f" ({WHOLESALER}/", 1)[0]
    if key := feed["api_key"]:
        for form in (
            urllib.parse.quote_plus(key),
            urllib.parse.quote(key),
            json.dumps(key)[1:-1],
            key,
        ):
            text = text.replace(form, "[hidden]")
            # The wholesaler's message is cut short, possibly in the middle of the key.
            for size in range(len(form) - 1, 3, -1):
                if text.endswith(form[:size]):
                    text = text[:-size] + "[hidden]"
                    break
    return re.sub(r"auth=[^&\s]+", "auth=[hidden]", text)


@app.post("/feed/sync")
@signed_in
def sync_now():
    feed = one("SELECT * FROM feeds WHERE workspace_id = ?", g.user["workspace_id"]) or abort(404)
    try:
        return jsonify(items=pull_stock(feed))
    except FeedError as error:
        message = public_error(error, feed)
    except (ValueError, KeyError, TypeError):
        message = "The wholesaler sent a reply that we could not read."
    with db():
        db().execute(
            "UPDATE feeds SET last_error = ? WHERE workspace_id = ?",
            (message, feed["workspace_id"]),
        )
    return jsonify(error=message), 502
