import os
import re
import secrets
import sqlite3
import threading

from flask import Flask, abort, g, request

RANK = {"none": 0, "customer": 1, "agent": 2, "admin": 3, "owner": 4}
FIELDS = {"subject": ".{1,2000}", "status": "open|closed", "note": ".{,2000}"}
app = Flask(__name__)
turn = threading.Lock()
db = sqlite3.connect("service.db", check_same_thread=False, isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS orgs (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE IF NOT EXISTS members (org INT, email TEXT, role TEXT, PRIMARY KEY (org, email));
CREATE TABLE IF NOT EXISTS invitations (code TEXT PRIMARY KEY, org INT, email, role, sender);
CREATE TABLE IF NOT EXISTS tickets (id INTEGER PRIMARY KEY, org, requester, subject, status, note);
""")


@app.before_request
def begin():
    try:
        request.get_data()  # So that a slow sender holds up nobody.
    finally:
        turn.acquire()
    g.user = request.headers.get("X-User") or abort(401)
    if "org" in (request.view_args or {}):
        g.rank = rank(request.view_args["org"], g.user) or abort(404)
        g.staff = g.rank >= RANK["agent"]


@app.teardown_request
def end(_error):
    turn.release()


def body():
    fields = request.get_json(silent=True)
    return fields if isinstance(fields, dict) else abort(400)


def text(key, pattern):
    value = body().get(key)
    return value if isinstance(value, str) and re.fullmatch(pattern, value, re.S) else abort(400)


def rank(org, email):
    row = db.execute(
        "SELECT role FROM members WHERE org = ? AND email = ?", (org, email)
    ).fetchone()
    return RANK[row["role"]] if row else 0


def must_manage(*ranks):
    if g.rank < RANK["admin"] or max(ranks) >= g.rank:
        abort(403)


def visible(org):
    """The tickets as the caller may see them, by id."""
    query = "SELECT id, requester, subject, status, note FROM tickets WHERE org = ? ORDER BY id"
    rows = [row for row in db.execute(query, (org,)) if g.staff or row["requester"] == g.user]
    return {row["id"]: dict(row) | ({} if g.staff else {"note": ""}) for row in rows}


@app.post("/orgs")
def found():
    org = db.execute("INSERT INTO orgs (name) VALUES (?)", (text("name", ".{1,2000}"),)).lastrowid
    db.execute("INSERT INTO members VALUES (?, ?, 'owner')", (org, g.user))
    return {"id": org}, 201


@app.post("/orgs/<int:org>/invitations")
def invite(org):
    email, role = text("email", "[!-?A-~]+@[!-?A-~]+"), text("role", "owner|admin|agent|customer")
    must_manage(RANK[role])
    code = secrets.token_urlsafe(24)
    row = (code, org, email.lower(), role, g.user)
    db.execute("INSERT INTO invitations VALUES (?, ?, ?, ?, ?)", row)
    return {"code": code}, 201


@app.post("/invitations/accept")
def accept():
    query = "SELECT * FROM invitations WHERE code = ? AND email = ?"
    row = db.execute(query, (text("code", ".*"), g.user)).fetchone() or abort(404)
    if rank(row["org"], g.user):
        abort(403)
    db.execute("DELETE FROM invitations WHERE code = ?", (row["code"],))
    db.execute("REPLACE INTO members VALUES (?, ?, ?)", (row["org"], g.user, row["role"]))
    return {"org": row["org"], "role": row["role"]}


@app.put("/orgs/<int:org>/members/<email>")
def set_role(org, email):
    email, role = email.lower(), text("role", "|".join(RANK))
    must_manage(RANK[role], held := rank(org, email) or abort(404))
    db.execute("UPDATE members SET role = ? WHERE org = ? AND email = ?", (role, org, email))
    if RANK[role] < held:
        db.execute("DELETE FROM invitations WHERE org = ? AND ? IN (email, sender)", (org, email))
    return "", 204


@app.post("/orgs/<int:org>/tickets")
def open_ticket(org):
    row = (org, g.user, text("subject", FIELDS["subject"]))
    ticket = db.execute("INSERT INTO tickets VALUES (NULL, ?, ?, ?, 'open', '')", row).lastrowid
    return visible(org)[ticket], 201


@app.get("/orgs/<int:org>/tickets")
def tickets(org):
    wanted, status = request.args.get("q", ""), request.args.get("status")
    return [
        ticket
        for ticket in visible(org).values()
        if status in (None, ticket["status"])
        and (wanted in ticket["subject"] or wanted in ticket["note"])
    ]


@app.patch("/orgs/<int:org>/tickets/<int:ticket>")
def edit(org, ticket):
    if ticket not in visible(org):
        abort(404)
    changes = {key: text(key, pattern) for key, pattern in FIELDS.items() if key in body()}
    if "note" in changes and not g.staff:
        abort(403)
    for key, value in changes.items():
        db.execute(f"UPDATE tickets SET {key} = ? WHERE id = ?", (value, ticket))
    return visible(org)[ticket]


app.run("127.0.0.1", int(os.environ["PORT"]))
