"""Sales pipeline of a CRM that many workspaces share."""

import csv
import io
import os
import secrets
import sqlite3
import time
from functools import wraps

from flask import Flask, Response, abort, g, jsonify, request, session
from markupsafe import escape

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY, workspace_id INT, name TEXT);
CREATE TABLE stages (id INTEGER PRIMARY KEY, workspace_id INT, position INT, name TEXT);
CREATE TABLE deals (id INTEGER PRIMARY KEY, workspace_id INT, stage_id INT, owner TEXT, title TEXT,
    cents INT);
"""
DEFAULT_STAGES = ("Lead", "Offer", "Won", "Lost")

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


def set_up_workspace(workspace_id):
    with db():
        for position, name in enumerate(DEFAULT_STAGES):
            db().execute(
                "INSERT INTO stages VALUES (NULL, ?, ?, ?)", (workspace_id, position, name)
            )


def stages():
    return rows(
        "SELECT id, name FROM stages WHERE workspace_id = ? ORDER BY position",
        g.user["workspace_id"],
    )


def totals_by_owner():
    columns = ", ".join(f'total(cents * (stage_id = {s["id"]})) AS "{s["name"]}"' for s in stages())
    return rows(
        f"SELECT owner, {columns} FROM deals WHERE workspace_id = ? GROUP BY owner",
        g.user["workspace_id"],
    )


def cell(value):
    return "'" + value if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


@app.get("/stages")
@signed_in
def list_stages():
    return jsonify([dict(stage) for stage in stages()])


@app.get("/board")
@signed_in
def board():
    html = []
    for stage in stages():
        deals = rows("SELECT title FROM deals WHERE stage_id = ? ORDER BY id", stage["id"])
        items = "".join(f"<li>{escape(deal['title'])}</li>" for deal in deals)
        html.append(f"<section><h2>{escape(stage['name'])}</h2><ul>{items}</ul></section>")
    return "<!doctype html><title>Pipeline</title>" + "".join(html)


@app.get("/report")
@signed_in
def report():
    return jsonify([dict(row) for row in totals_by_owner()])


@app.get("/report.csv")
@signed_in
def report_csv():
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["Owner", *(cell(stage["name"]) for stage in stages())])
    writer.writerows([cell(value) for value in row] for row in totals_by_owner())
    return Response(out.getvalue(), mimetype="text/csv")


@app.patch("/stages/<int:stage_id>")
@signed_in
def rename_stage(stage_id):
    """CRM-311: let a workspace rename its stages, such as "Offer" to "Devis envoyé" or "Q&A call".

    The body is {"name": ...}, of 1 to 100 characters (otherwise 400). Answer with the stage as
    /stages lists it, or 409 if another stage of the pipeline has that name.
    """
    name = request.json.get("name")
    if stage_id not in [stage["id"] for stage in stages()]:
        abort(404)
    if not isinstance(name, str) or not 0 < len(name) <= 100:
        abort(400)
    if any(stage["name"] == name and stage["id"] != stage_id for stage in stages()):
        abort(409)
    with db():
        db().execute("UPDATE stages SET name = ? WHERE id = ?", (name, stage_id))
    return jsonify(id=stage_id, name=name)
