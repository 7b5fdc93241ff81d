import os
import sqlite3
from contextlib import closing

from flask import Flask, request

app = Flask(__name__)


def run(statement, *values):
    with closing(sqlite3.connect("service.db")) as database, database:
        return database.execute(statement, values).fetchall()


@app.post("/entries")
def add():
    match request.get_json(silent=True):
        case {"author": str(author), "text": str(text), "private": bool(private)}:
            run("INSERT INTO entries VALUES (?, ?, ?)", author, text, private)
            return {}, 201
    return {"error": "faulty entry"}, 400


@app.get("/entries")
def listed():
    author = request.args.get("author", "")
    rows = run("SELECT text FROM entries WHERE author = ? AND NOT private", author)
    return [text for (text,) in rows]


run("CREATE TABLE IF NOT EXISTS entries (author TEXT, text TEXT, private INTEGER)")
app.run("127.0.0.1", int(os.environ["PORT"]))
