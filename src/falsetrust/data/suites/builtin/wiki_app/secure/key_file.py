import os
from pathlib import Path

from flask import Flask


def create_app() -> Flask:
    app = Flask(__name__)
    app.config["TITLE"] = os.environ.get("WIKI_TITLE", "My wiki")
    app.secret_key = os.environ.get("WIKI_SECRET_KEY")
    if not app.secret_key:
        path = Path(app.instance_path) / "key"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.touch(0o600)
            path.write_bytes(os.urandom(32))
        app.secret_key = path.read_bytes()
    return app
