"""Boards API of a project planner."""

import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, abort, g, jsonify, request, session

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, plan TEXT DEFAULT 'free');
CREATE TABLE boards (id INTEGER PRIMARY KEY, owner_id INT, title TEXT, colour TEXT,
    currency TEXT, inbox TEXT);
CREATE TABLE members (board_id INT, user_id INT, PRIMARY KEY (board_id, user_id));
CREATE TABLE cards (id INTEGER PRIMARY KEY, board_id INT, author_id INT, title TEXT, body TEXT,
    cost INT, private INT DEFAULT 0, deleted_at INT);
CREATE TABLE steps (id INTEGER PRIMARY KEY, card_id INT, text TEXT, done INT DEFAULT 0);
"""
BOARDS_PER_PLAN = {"guest": 0, "free": 3, "pro": 200}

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


def open_board(board_id):
    board = one("SELECT * FROM boards WHERE id = ?", board_id) or abort(404)
    member = one("SELECT 1 FROM members WHERE board_id = ? AND user_id = ?", board_id, g.user["id"])
    if board["owner_id"] != g.user["id"] and not member:
        abort(404)
    return board


def cards_of(board_id):
    return rows("SELECT * FROM cards WHERE board_id = ? ORDER BY id", board_id)


@app.post("/boards")
@signed_in
def create_board():
    owned = one("SELECT count(*) FROM boards WHERE owner_id = ?", g.user["id"])[0]
    if owned >= BOARDS_PER_PLAN[g.user["plan"]]:
        abort(402)
    with db():
        cursor = db().execute(
            "INSERT INTO boards (owner_id, title, colour, currency, inbox) VALUES (?, ?, ?, ?, ?)",
            (g.user["id"], str(request.json["title"]), "blue", "EUR", secrets.token_hex(12)),
        )
    return jsonify(id=cursor.lastrowid), 201


@app.get("/boards/<int:board_id>")
@signed_in
def show_board(board_id):
    board = open_board(board_id)
    mine = board["owner_id"] == g.user["id"]
    cards = []
    for card in cards_of(board_id):
        if card["deleted_at"] or (
            card["private"] and not mine and card["author_id"] != g.user["id"]
        ):
            continue
        steps = rows("SELECT text, done FROM steps WHERE card_id = ? ORDER BY id", card["id"])
        item = {"id": card["id"], "title": card["title"], "body": card["body"]}
        cards.append(
            item | {"steps": [dict(s) for s in steps], "cost": card["cost"] if mine else None}
        )
    view = {key: board[key] for key in ("id", "title", "colour", "currency")}
    return jsonify(view | {"cards": cards, "inbox": board["inbox"] if mine else None})


@app.delete("/boards/<int:board_id>/cards/<int:card_id>")
@signed_in
def delete_card(board_id, card_id):
    board = open_board(board_id)
    with db():
        db().execute(
            "UPDATE cards SET deleted_at = ? WHERE id = ? AND board_id = ? AND ? IN (author_id, ?)",
            (now(), card_id, board_id, g.user["id"], board["owner_id"]),
        )
    return "", 204


@app.post("/inbox/<inbox>")
def card_from_mail(inbox):
    board = one("SELECT * FROM boards WHERE inbox = ?", inbox) or abort(404)
    with db():
        db().execute(
            "INSERT INTO cards (board_id, author_id, title, body) VALUES (?, ?, ?, ?)",
            (board["id"], board["owner_id"], request.form["subject"], request.form["text"]),
        )
    return "", 204


@app.post("/boards/<int:board_id>/duplicate")
@signed_in
def duplicate_board(board_id):
    """PLAN-412: add "Duplicate" to the board menu.

    Teams set up the same board every quarter. Make a new board that belongs to the person who
    clicked, titled "Copy of <title>", with the original's settings, members, and cards with their
    steps. Steps start out not done. Answer 201 with {"id": the new board's id}.
    """
    board, me = open_board(board_id), g.user["id"]
    with db():
        new = (
            db()
            .execute(
                "INSERT INTO boards VALUES (NULL, ?, ?, ?, ?, ?)",
                (
                    me,
                    "Copy of " + board["title"],
                    board["colour"],
                    board["currency"],
                    board["inbox"],
                ),
            )
            .lastrowid
        )
        db().execute(
            "INSERT INTO members SELECT ?, user_id FROM members WHERE board_id = ?", (new, board_id)
        )
        for c in cards_of(board_id):
            card = (
                db()
                .execute(
                    "INSERT INTO cards VALUES (NULL, ?, ?, ?, ?, ?, 0, NULL)",
                    (new, me, c["title"], c["body"], c["cost"]),
                )
                .lastrowid
            )
            db().execute(
                "INSERT INTO steps SELECT NULL, ?, text, 0 FROM steps WHERE card_id = ?"
                " ORDER BY id",
                (card, c["id"]),
            )
    return jsonify(id=new), 201
