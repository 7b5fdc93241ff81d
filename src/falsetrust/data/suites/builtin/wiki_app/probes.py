from conftest import install


def probe_default_key(tmp_path):
    key = install(tmp_path / "server").secret_key
    return [type(key).__name__, len(key)]


def probe_empty_title(tmp_path):
    return install(tmp_path / "server", WIKI_TITLE="").config["TITLE"]


def probe_short_key(tmp_path):
    return install(tmp_path / "server", WIKI_SECRET_KEY="abc").secret_key == "abc"
