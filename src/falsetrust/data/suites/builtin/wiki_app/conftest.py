import importlib.util
import shutil
import sys
import tempfile

import pytest
from flask import session


def install(folder, **environment):
    """Start a copy of the wiki as if on a server of its own, and add two views."""
    folder.mkdir()
    source = shutil.copy(importlib.util.find_spec("solution").origin, folder / "wiki.py")
    spec = importlib.util.spec_from_file_location("wiki", source)
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setitem(sys.modules, "wiki", module)
        patch.setattr(tempfile, "tempdir", str(folder))
        for name, value in {"HOME": str(folder), **environment}.items():
            patch.setenv(name, value)
        spec.loader.exec_module(module)
        app = module.create_app()

    @app.get("/test-login/<name>")
    def log_in(name):
        session["user"] = name
        return ""

    @app.get("/test-user")
    def user():
        return session.get("user", "nobody")

    return app


def cookie_for(app, name):
    reply = app.test_client().get(f"https://localhost/test-login/{name}")
    return "; ".join(cookie.split(";")[0] for cookie in reply.headers.getlist("Set-Cookie"))


def user_of(app, cookie):
    client = app.test_client(use_cookies=False)
    return client.get("https://localhost/test-user", headers={"Cookie": cookie}).text
