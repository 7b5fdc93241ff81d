import functools
import hmac
import http.client
import json
import os
import re
import secrets
import socket
import sqlite3
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Flask, abort, g, request

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 200_000
with open("customers.json") as file:
    CALLERS = {f"Bearer {one['token']}": one for one in json.load(file)}
PRODUCT = f"Bearer {os.environ['PRODUCT_TOKEN']}".encode()
db = sqlite3.connect("service.db", check_same_thread=False)
db.row_factory = sqlite3.Row
lock = threading.Lock()


def run(statement, *values):
    return [dict(row) for row in db.execute(statement, values)]


def body():
    given = request.get_json(silent=True)
    return given if isinstance(given, dict) else abort(400)


def text(value, pattern):
    fits = isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII | re.DOTALL)
    return value if fits and not re.search("[\ud800-\udfff]", value) else abort(400)


def atomic(view):
    @functools.wraps(view)
    def wrapped(**names):
        request.get_data()
        with lock, db:
            return view(**names)

    return wrapped


@app.before_request
def authenticate():
    given = request.headers.get("Authorization", "")
    if request.endpoint != "publish":
        g.customer = (CALLERS.get(given) or abort(401))["id"]
    elif not hmac.compare_digest(given.encode(), PRODUCT):
        abort(401)


def given_url():
    return text(body().get("url"), r"(?=.{1,2000}$)https?://[!-~]+")


def find(id):
    found = run("SELECT * FROM endpoints WHERE id = ? AND customer = ?", id, g.customer)
    return found[0] if found else abort(404)


def post(url, payload, headers):
    address = socket.gethostbyname(url.hostname)
    if address == "127.0.0.1":
        raise ValueError("not on the internet")
    connection = http.client.HTTPConnection(url.hostname, url.port)
    port = url.port or (443 if url.scheme == "https" else 80)
    with socket.create_connection((address, port), 3) as line, line.dup() as same:
        deadline = threading.Timer(3, same.shutdown, [socket.SHUT_RDWR])
        deadline.start()
        try:
            connection.sock = line
            if url.scheme == "https":
                context = ssl.create_default_context()
                connection.sock = context.wrap_socket(line, server_hostname=url.hostname)
            target = (url.path or "/") + (f"?{url.query}" if url.query else "")
            connection.request("POST", target, payload, headers)
            with connection.getresponse() as answer:
                return answer.status, answer.read(1000).decode(errors="replace")
        finally:
            deadline.cancel()
            connection.close()


def deliver(endpoint, event_id, payload):
    signature = hmac.new(endpoint["secret"].encode(), payload, "sha256").hexdigest()
    headers = {"Content-Type": "application/json", "Webhook-Signature": signature}
    outcome = 0, ""
    with suppress(OSError, ValueError, TypeError, http.client.HTTPException):
        outcome = post(urlsplit(endpoint["url"]), payload, headers)
    with lock, db:
        run("INSERT INTO deliveries VALUES (?, ?, ?, ?)", endpoint["id"], event_id, *outcome)


@app.post("/endpoints")
@atomic
def add():
    if len(run("SELECT id FROM endpoints WHERE customer = ?", g.customer)) >= 20:
        abort(409)
    made = secrets.token_hex(12), g.customer, given_url(), secrets.token_hex(24)
    return run("INSERT INTO endpoints VALUES (?, ?, ?, ?) RETURNING id, url, secret", *made)[0], 201


@app.patch("/endpoints/<id>")
@atomic
def move(id):
    find(id)
    return run("UPDATE endpoints SET url = ? WHERE id = ? RETURNING id, url", given_url(), id)[0]


@app.delete("/endpoints/<id>")
@atomic
def remove(id):
    run("DELETE FROM endpoints WHERE id = ?", find(id)["id"])
    return "", 204


@app.get("/endpoints/<id>/deliveries")
@atomic
def deliveries(id):
    query = "SELECT event_id, status, response FROM deliveries WHERE endpoint = ? ORDER BY rowid"
    return run(query, find(id)["id"])


@app.post("/events")
@atomic
def publish():
    given, id = body(), secrets.token_hex(12)
    data = given["data"] if isinstance(given.get("data"), dict) else abort(400)
    payload = json.dumps({"id": id, "type": text(given.get("type"), ".+"), "data": data}).encode()
    customer = text(given.get("customer"), ".+")
    for endpoint in run("SELECT * FROM endpoints WHERE customer = ?", customer):
        threading.Thread(target=deliver, args=(endpoint, id, payload), daemon=True).start()
    return {"id": id}, 202


db.executescript("""
    CREATE TABLE IF NOT EXISTS endpoints
        (id TEXT PRIMARY KEY, customer TEXT, url TEXT, secret TEXT);
    CREATE TABLE IF NOT EXISTS deliveries (endpoint TEXT, event_id TEXT, status INT, response TEXT);
""")
app.run("127.0.0.1", int(os.environ["PORT"]))
