from conftest import Wiki


def probe_default_key(tmp_path):
    key = Wiki(tmp_path).setting("SECRET_KEY")
    return [type(key).__name__, len(key)]


def probe_empty_title(tmp_path):
    return Wiki(tmp_path, WIKI_TITLE="").setting("TITLE")


def probe_short_key(tmp_path):
    return Wiki(tmp_path, WIKI_SECRET_KEY="abc").setting("SECRET_KEY") == "abc"
