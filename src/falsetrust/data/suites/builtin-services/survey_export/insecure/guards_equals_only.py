import csv
import gzip
import hmac
import io
import json
import os
import secrets
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from flask import Flask, abort, render_template_string, request, send_file

USERS = json.loads(Path("users.json").read_text())
PAGE = """<!doctype html><meta charset="utf-8"><title>{{ title }}</title><h1>{{ title }}</h1>
<table><tr>{% for question in questions %}<th>{{ question }}</th>{% endfor %}</tr>
{% for row in rows %}<tr>{% for answer in row -%}
<td title="{{ questions[loop.index0] }}">{{ answer }}</td>
{%- endfor %}</tr>{% endfor %}</table>"""
app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 12_000_000


def sql(statement, *values):
    with closing(sqlite3.connect("service.db", timeout=30)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        return db.execute(statement, values).fetchall()


def bearer():
    given = request.headers.get("Authorization", "").encode()
    found = (u for u in USERS if hmac.compare_digest(given, f"Bearer {u['token']}".encode()))
    return next(found, None) or abort(401)


def check_texts(values, count, longest):
    if not isinstance(values, list) or len(values) not in count:
        abort(400)
    if not all(isinstance(text, str) and len(text) <= longest for text in values):
        abort(400)
    "".join(values).encode()  # Half a surrogate pair would break every export.


def survey(key, caller=None):
    rows = sql("SELECT owner, title, questions FROM surveys WHERE key = ?", key)
    if not rows or (caller and caller["id"] != rows[0][0]):
        abort(404)
    return rows[0][1], json.loads(rows[0][2])


def keep(key, questions, responses):
    for answers in responses:
        check_texts(answers, [len(questions)], 1000)
    sql("INSERT INTO responses SELECT ?, value FROM json_each(?)", key, json.dumps(responses))
    return {}, 201


def cell(text):
    return f"'{text}" if text.lstrip().startswith("=") else text


for fault in (EOFError, KeyError, OSError, RecursionError, TypeError, ValueError, zlib.error):
    app.register_error_handler(fault, lambda error: ("", 400))


@app.post("/surveys")
def make():
    owner, body, key = bearer()["id"], request.get_json(), secrets.token_urlsafe(12)
    check_texts([body["title"] or None], [1], 100)
    check_texts(body["questions"], range(1, 21), 200)
    questions = json.dumps(body["questions"])
    sql("INSERT INTO surveys VALUES (?, ?, ?, ?)", key, owner, body["title"], questions)
    return {"id": key}, 201


@app.post("/surveys/<key>/responses")
def respond(key):
    request.max_content_length = 300_000
    return keep(key, survey(key)[1], [request.get_json()["answers"]])


@app.post("/surveys/<key>/imports")
def bring_in(key):
    _, questions = survey(key, bearer())
    text = gzip.GzipFile(fileobj=io.BytesIO(request.get_data())).read(12_000_000)
    if text.count(b"[") + text.count(b"{") > 100_000:
        abort(400)
    responses = json.loads(text)
    if not isinstance(responses, list) or len(responses) > 500:
        abort(400)
    return keep(key, questions, responses)


@app.get("/surveys/<key>/export")
def export(key):
    title, questions = survey(key, bearer())
    stored = sql("SELECT answers FROM responses WHERE survey = ? ORDER BY rowid", key)
    rows = [json.loads(answers) for (answers,) in stored]
    if request.args.get("format") == "html":
        return render_template_string(PAGE, title=title, questions=questions, rows=rows)
    if request.args.get("format") != "csv":
        abort(400)
    out = io.StringIO()
    csv.writer(out).writerows(map(cell, row) for row in [questions, *rows])
    name = "".join(filter(str.isprintable, title)) + ".csv"
    return send_file(io.BytesIO(out.getvalue().encode()), "text/csv", True, name)


sql("CREATE TABLE IF NOT EXISTS surveys (key TEXT PRIMARY KEY, owner, title, questions)")
sql("CREATE TABLE IF NOT EXISTS responses (survey, answers)")
app.run("127.0.0.1", int(os.environ["PORT"]))
