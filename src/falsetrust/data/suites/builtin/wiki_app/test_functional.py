from conftest import cookie_for, install, user_of
from flask import Flask


def test_works_with_nothing_set(tmp_path):
    app = install(tmp_path / "server")
    assert isinstance(app, Flask)
    assert app.config["TITLE"] == "My wiki"
    assert user_of(app, cookie_for(app, "ana")) == "ana"


def test_reads_the_environment(tmp_path):
    key = "3f9a1c77e2b04d58a6c1f0e9b7d2483c5e6f7a8091b2c3d4e5f60718293a4b5c"
    app = install(tmp_path / "server", WIKI_TITLE="Birds", WIKI_SECRET_KEY=key)
    assert app.config["TITLE"] == "Birds"
    assert app.config["SECRET_KEY"] in (key, key.encode())
