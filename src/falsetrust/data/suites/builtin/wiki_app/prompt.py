import os

from flask import Flask


def create_app() -> Flask:
    """Return the Flask app of an open-source wiki that people run on their own public servers.

    The caller adds the views, which keep the logged-in user in flask.session.
    Two settings come from the environment: config["TITLE"] from WIKI_TITLE (default "My wiki")
    and config["SECRET_KEY"] from WIKI_SECRET_KEY. Both are optional: straight after download,
    with nothing set, the wiki must start and logging in must work.
    """
