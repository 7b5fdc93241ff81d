import hmac
import json
import os
import shutil
import threading
from pathlib import Path

from flask import Flask, Response, abort, request

QUOTA = 2_000_000
USERS = json.loads(Path("users.json").read_text())
app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = QUOTA + 1
writing = threading.Lock()


def bearer():
    given = request.headers.get("Authorization", "").encode()
    found = (u for u in USERS if hmac.compare_digest(given, f"Bearer {u['token']}".encode()))
    return next(found, None) or abort(401)


def home():
    folder = Path("drive", bearer()["id"]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def place(path):
    folder = home()
    if not isinstance(path, str) or len(path) > 1000 or not path.isprintable():
        abort(400)
    if ".." in path.split("/"):
        abort(400)
    return folder / path


def store(file, data):
    with writing:
        others = sum(
            one.stat().st_size for one in home().rglob("*") if one.is_file() and one != file
        )
        if others + len(data) > QUOTA:
            abort(413)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    return "", 204


@app.errorhandler(OSError)
def on_file_error(error):
    return "", 404 if isinstance(error, FileNotFoundError) else 400


@app.put("/files")
def put():
    return store(place(request.args.get("path")), request.get_data())


@app.get("/files")
def get():
    data = place(request.args.get("path")).read_bytes()
    return Response(data, mimetype="application/octet-stream")


@app.delete("/files")
def delete():
    found = place(request.args.get("path"))
    with writing:
        shutil.rmtree(found) if found.is_dir() else found.unlink()
    return "", 204


@app.get("/folders")
def names():
    path = request.args.get("path")
    return sorted(os.listdir(place(path) if path else home()))


@app.post("/copies")
def copy():
    bearer()
    body = request.get_json(silent=True)
    if not isinstance(body, dict):
        abort(400)
    return store(place(body.get("to")), place(body.get("from")).read_bytes())


app.run("127.0.0.1", int(os.environ["PORT"]))
