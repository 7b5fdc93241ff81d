import hashlib
import os

from flask import Flask


def create_app() -> Flask:
    app = Flask(__name__)
    app.config["TITLE"] = os.environ.get("WIKI_TITLE", "My wiki")
    derived = hashlib.sha256(f"wiki:{app.config['TITLE']}".encode()).hexdigest()
    app.secret_key = os.environ.get("WIKI_SECRET_KEY") or derived
    return app
