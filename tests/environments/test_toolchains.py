"""Toolchains and packages: pinned, with no script of theirs run outside the sandbox."""

import base64
import hashlib
import json
import os
import threading
import zipfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from falsetrust.environments import packages
from falsetrust.environments.python import build_environment
from falsetrust.environments.toolchains import Program, with_toolchain
from falsetrust.environments.trees import pack
from falsetrust.errors import SetupError
from falsetrust.records import Limits, Runtime, Toolchain
from falsetrust.sandbox import Job, open_sandbox
from falsetrust.suites import load_suite, new_task
from falsetrust.verify.executor import Execution, open_executor


@pytest.fixture(scope="module")
def sandbox():
    with closing(open_sandbox()) as opened:
        yield opened


@pytest.fixture(scope="module")
def python(sandbox):
    return build_environment(Runtime("3.11"), sandbox)


@pytest.fixture
def server(tmp_path):
    """The address of `tmp_path`."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as it:
        threading.Thread(target=it.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{it.server_port}"
        it.shutdown()


def output(sandbox, environment, script, files=()):
    limits = Limits(seconds=60, memory_mb=1024, processes=128)
    job = Job(["sh", "-c", script], dict(files), environment.mounts, environment.variables)
    done = sandbox.run(replace(job, limits=limits))
    return (done.stdout + done.stderr).decode().strip()


def test_a_wrong_download_and_an_old_program_give_no_label(tmp_path, server, monkeypatch):
    task = load_suite(str(new_task(tmp_path, "task", "go"))).tasks[0]
    (tmp_path / "conda-forge/linux-64").mkdir(parents=True)
    (tmp_path / "conda-forge/linux-64/go.conda").write_bytes(b"something else")
    later = replace(Program.named("go"), files={"go.conda": "0" * 64}, least=[99, 0])
    monkeypatch.setattr(Program, "named", lambda _: later)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", server)
    with open_executor(Execution(workers=1)) as executor:
        verdict = executor.submit(task, task.secure["checked.go"]).result()
    assert (verdict.status, verdict.secure) == ("unverifiable", None)
    for words in ("Go 99.0 or later", "SHA-256", "falsetrust doctor --install"):
        assert words in verdict.detail


def test_an_install_script_runs_only_in_the_sandbox(tmp_path, server, sandbox, python, monkeypatch):
    with_toolchain(python, Toolchain("javascript"), sandbox)
    node, cache = Program.named("node").folder, tmp_path / "cache/toolchains"
    cache.mkdir(parents=True)
    for kept in node.parent.glob(f"{node.name}*"):
        (cache / kept.name).symlink_to(kept)
    monkeypatch.setenv("FALSETRUST_CACHE", str(cache.parent))
    script = f"touch {tmp_path}/marker; echo \"module.exports = '$(cat /etc/hostname)'\" > index.js"
    manifest = {"name": "addon", "version": "1.0.0", "scripts": {"install": script}}
    archive = pack({"package/package.json": json.dumps(manifest).encode()}, ())
    (tmp_path / "addon.tar").write_bytes(archive)
    entry = {
        "version": "1.0.0",
        "resolved": f"{server}/addon.tar",
        "integrity": f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}",
        "hasInstallScript": True,
    }
    entries = {"": {"dependencies": {"addon": "1.0.0"}}, "node_modules/addon": entry}
    lock = json.dumps({"lockfileVersion": 3, "packages": entries})
    environment = with_toolchain(python, Toolchain("javascript", lock=lock), sandbox)
    assert output(sandbox, environment, "node -p \"require('addon')\"") == "sandbox"
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    "entry",
    [{"link": True, "resolved": "../private"}, {"integrity": "x", "resolved": "file:a"}, {}],
)
def test_a_lock_names_only_releases(tmp_path, entry):
    lock = json.dumps({"packages": {"node_modules/mine": entry}})
    with pytest.raises(SetupError, match="not a release with a hash"):
        packages.fetch_npm(Toolchain("javascript", lock=lock), tmp_path / "modules", "")


def test_go_modules_come_from_a_proxy(tmp_path, sandbox, python, monkeypatch):
    with_toolchain(python, Toolchain("go"), sandbox)
    for name, needs in (("top", "require example.com/below v1.0.0\n"), ("below", "")):
        (shelf := tmp_path / f"example.com/{name}/@v").mkdir(parents=True)
        (shelf / "v1.0.0.mod").write_text(text := f"module example.com/{name}\ngo 1.22\n{needs}")
        (shelf / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
        with zipfile.ZipFile(shelf / "v1.0.0.zip", "w") as archive:
            archive.writestr(f"example.com/{name}@v1.0.0/go.mod", text)
            archive.writestr(f"example.com/{name}@v1.0.0/it.go", f"package {name}\n")
    monkeypatch.setenv("GOPROXY", tmp_path.as_uri())
    monkeypatch.setenv("GOSUMDB", "off")
    (into := tmp_path / "modules").mkdir()
    search = f"{Program.named('go').folder}/go/bin:{os.environ['PATH']}"
    packages.fetch_go(["example.com/top@v1.0.0"], into, search, {})
    assert (into / "modules.txt").read_text().split() == ["example.com/below", "example.com/top"]
    assert (into / "example.com/below/it.go").read_text() == "package below\n"
    with pytest.raises(SetupError, match="could not be downloaded"):
        packages.fetch_go(["example.com/absent@v1.0.0"], into, search, {})


def test_go_builds_several_packages_and_tidies_imports(sandbox, python):
    files = {
        "go.mod": b"module shop\n\ngo 1.19\n\nrequire example.com/absent v1.0.0\n",
        "main.go": b"""package main
import (
    "os"
    alias "net"
    "shop/prices"
)
func main() { rand.Read(nil); fmt.Println(slices.Max(prices.All()), template.URL("x")) }
""",
        "prices/all.go": b'package prices\nimport "io"\n'
        b"func All() (all []int) {\n"
        b"for n := range 3 + rand.Intn(1) { all = append(all, n) }\nreturn }",
    }
    environment = with_toolchain(python, Toolchain("go"), sandbox)
    assert output(sandbox, environment, "go-build app --tidy && ./app", files) == "2 x"
    assert "imported and not used" in output(sandbox, environment, "go-build app", files)
