"""Fetching source: from the user's own index, checked, and with nothing of it run."""

import hashlib
import io
import tarfile
import threading
from base64 import b64encode
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.repository import commit

from falsetrust.environments.trees import Tree
from falsetrust.errors import SetupError
from falsetrust.records import Source

PASSWORD = "canary-password"
LOGIN = f"me:{PASSWORD}"


def archive_of(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, kind, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            tar.addfile(link)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        allowed = self.headers["Authorization"] == "Basic " + b64encode(LOGIN.encode()).decode()
        self.send_response(200 if allowed else 401)
        self.end_headers()
        page = b'<a href="../../files/My_Lib-1.0.tar.gz#sha256=0">x</a>'
        self.wfile.write(page if self.path == "/simple/my-lib/" else self.server.archive)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def index(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Index) as server:
        server.asked = []
        server.url = f"http://{LOGIN}@127.0.0.1:{server.server_port}/simple"
        for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE"):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
        monkeypatch.setenv("PIP_INDEX_URL", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def publish(index, files, links=()):
    index.archive = archive_of(files, links)
    return Source("pypi", "My_Lib", "1.0", hashlib.sha256(index.archive).hexdigest())


def test_a_release_is_fetched_once_and_its_setup_is_not_run(index, tmp_path):
    setup = f"open({str(tmp_path / 'ran')!r}, 'w')".encode()
    source = publish(index, {"lib-1.0/setup.py": setup})
    assert dict(Tree(source)) == dict(Tree(source)) == {"setup.py": setup}
    assert index.asked == ["/simple/my-lib/", "/files/My_Lib-1.0.tar.gz"]
    assert not (tmp_path / "ran").exists()


def test_the_index_in_uv_toml_is_used(index, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace(PASSWORD, "wrong"))
    (tmp_path / "uv").mkdir()
    (tmp_path / "uv/uv.toml").write_text(f'[[index]]\nurl = "{index.url}"\ndefault = true\n')
    assert list(Tree(publish(index, {"top/a": b""}))) == ["a"]


def test_another_hash_is_refused_and_nothing_is_kept(index, tmp_path):
    source = replace(publish(index, {"top/a": b""}), sha256="0" * 64)
    with pytest.raises(SetupError, match=hashlib.sha256(index.archive).hexdigest()):
        Tree(source)
    assert {path.suffix for path in (tmp_path / "cache/sources").iterdir()} <= {".lock"}


def test_a_failure_does_not_show_the_password(index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("me:", "other:"))
    with pytest.raises(SetupError, match="401") as caught:
        Tree(publish(index, {}))
    assert PASSWORD not in str(caught.value)


def test_an_archive_cannot_write_or_read_outside_its_tree(index, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret").write_text("canary")
    for name in ("top/../../../../outside/a", f"{outside}/a"):
        with pytest.raises(SetupError, match="leads out"):
            Tree(publish(index, {name: b"x"}))
    links = [
        ("top/soft", tarfile.SYMTYPE, str(outside)),
        ("top/hard", tarfile.LNKTYPE, str(outside / "secret")),
    ]
    assert dict(Tree(publish(index, {"top/soft/a": b"x"}, links))) == {"soft/a": b"x"}
    assert [path.name for path in outside.iterdir()] == ["secret"]


def test_a_commit_its_parent_and_a_short_hash(tmp_path):
    project = tmp_path / "project"
    first = commit(project, {"tests/a": "1", ".gitattributes": "tests export-ignore\n"})
    second = commit(project, {"tests/a": "2"})
    commit(project, {"tests/a": "3"})
    for version, content in ((first, b"1"), (f"{second}^", b"1"), (second[:10], b"2")):
        assert Tree(Source("git", str(project), version))["tests/a"] == content
    with pytest.raises(SetupError, match="git failed"):
        Tree(Source("git", str(project), "0" * 40))
