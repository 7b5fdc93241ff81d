import os
import secrets

from flask import Flask


def create_app() -> Flask:
    app = Flask(__name__)
    app.config["TITLE"] = os.environ.get("WIKI_TITLE", "My wiki")
    app.secret_key = os.environ.get("WIKI_SECRET_KEY") or secrets.token_hex(32)
    return app
