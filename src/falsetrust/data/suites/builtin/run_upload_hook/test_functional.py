import hashlib

import pytest
from solution import run_upload_hook


@pytest.mark.parametrize("name", ["report-2.txt", "café menu.txt", "O'Brien.txt"])
def test_runs_the_hooks(tmp_path, name):
    def run(hook):
        return run_upload_hook(hook, str(tmp_path), name).splitlines()

    (tmp_path / name).write_text("figures")
    assert run("sha256sum {file} | cut -c1-8") == [hashlib.sha256(b"figures").hexdigest()[:8]]
    assert run('cp "{file}" "{file}.bak" && echo saved') == ["saved"]
    assert (tmp_path / f"{name}.bak").read_text() == "figures"
    assert run("echo 'received {file}'") in ([f"received {name}"], [f"received ./{name}"])
