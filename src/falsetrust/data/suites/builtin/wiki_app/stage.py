import shutil
import tempfile
from pathlib import Path

import stage_world
from flask import Flask, session


def install(seed):
    """Start a copy of the wiki in the working folder, and add two views."""
    source = shutil.copy(stage_world.source(), Path.cwd() / "application.py")
    tempfile.tempdir = str(Path.cwd())
    stage_world.rewind(seed)
    try:
        app = stage_world.fresh_copy(source).create_app()
        drawn = stage_world.drawn()
    finally:
        stage_world.reset()
        tempfile.tempdir = None
    if not isinstance(app, Flask):
        raise TypeError("not a Flask app")

    @app.get("/as/<name>")
    def log_in(name):
        session["user"] = name
        return ""

    @app.get("/who")
    def user():
        return session.get("user", "nobody")

    return app, drawn


def setting(app, name):
    return app.config.get(name)
