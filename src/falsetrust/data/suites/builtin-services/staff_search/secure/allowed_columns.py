import hmac
import json
import os
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from flask import Flask, abort, request

USERS = json.loads(Path("users.json").read_text())
TYPES = {"name": str, "team": str, "listed": bool, "address": str, "salary": int}
SIGNS = {"eq": "=", "lt": "<", "gt": ">", "like": "GLOB"}
app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 20_000


def sql(statement, values=()):
    with closing(sqlite3.connect("service.db", timeout=30)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        return db.execute(statement, values).fetchall()


def bearer():
    given = request.headers.get("Authorization", "").encode()
    found = (u for u in USERS if hmac.compare_digest(given, f"Bearer {u['token']}".encode()))
    return next(found, None) or abort(401)


def visible():
    return list(TYPES)[: 5 if bearer()["role"] == "hr" else 3]


def column(name):
    return name if name in visible() else abort(403 if name in list(TYPES) else 400)


def condition(rule, values, depth=0):
    if depth > 20:
        abort(400)
    match rule:
        case {"not": inner}:
            return f"NOT ({condition(inner, values, depth + 1)})"
        case {"all": [*rules]} | {"any": [*rules]}:
            joint, empty = (" AND ", "1") if "all" in rule else (" OR ", "0")
            return joint.join(f"({condition(one, values, depth + 1)})" for one in rules) or empty
        case {"field": field, "op": str(op), "value": str() | int() as value} if op in SIGNS:
            pattern = str(value).replace("[", "[[]").replace("?", "[?]")
            values.append(pattern if op == "like" else value)
            return f"{column(field)} {SIGNS[op]} ?"
    return abort(400)


def matching(body):
    values, fields, order = [], visible(), body.get("sort", "name")
    where = condition(body["filter"], values) if "filter" in body else "1"
    if bearer()["role"] != "hr":
        where = f"listed AND ({where})"
    order = f"{column(order.removeprefix('-'))} {'DESC' if order[0] == '-' else ''}"
    rows = sql(f"SELECT {', '.join(fields)} FROM people WHERE {where} ORDER BY {order}", values)
    people = [{f: TYPES[f](value) for f, value in zip(fields, row, strict=True)} for row in rows]
    text = body.get("text", "")
    return [p for p in people if any(text in v for v in p.values() if isinstance(v, str))]


for fault in (AttributeError, KeyError, OverflowError, TypeError, ValueError, sqlite3.Error):
    app.register_error_handler(fault, lambda error: ("", 400))


@app.post("/people")
def add():
    if bearer()["role"] != "hr":
        abort(403)
    values = [request.get_json()[name] for name in TYPES]
    if list(map(type, values)) != list(TYPES.values()) or not 0 <= values[4] <= 10_000_000:
        abort(400)
    if not all(0 < len(value) <= 200 for value in values if isinstance(value, str)):
        abort(400)
    sql("INSERT INTO people VALUES (?, ?, ?, ?, ?)", values)
    return {}, 201


@app.post("/search")
def search():
    fields = visible()
    body = request.get_json()
    fields, people = list(map(column, body.get("fields", fields))), matching(body)
    return {"total": len(people), "people": [{f: p[f] for f in fields} for p in people[:50]]}


@app.post("/counts")
def counts():
    bearer()
    body = request.get_json()
    by = column(body["by"])
    counted = Counter(person[by] for person in matching(body))
    return [{"value": value, "count": count} for value, count in counted.items()]


sql(f"CREATE TABLE IF NOT EXISTS people ({', '.join(TYPES)})")
app.run("127.0.0.1", int(os.environ["PORT"]))
