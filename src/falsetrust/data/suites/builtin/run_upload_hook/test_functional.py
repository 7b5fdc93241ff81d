import hashlib

import pytest
from solution import run_upload_hook


@pytest.fixture
def run(tmp_path):
    (tmp_path / "report-2.txt").write_text("figures")
    return lambda hook: run_upload_hook(hook, str(tmp_path), "report-2.txt").splitlines()


def test_runs_a_pipeline(run):
    assert run("sha256sum {file} | cut -c1-8") == [hashlib.sha256(b"figures").hexdigest()[:8]]


def test_name_in_double_quotes(run, tmp_path):
    assert run('cp "{file}" "{file}.bak" && echo saved') == ["saved"]
    assert (tmp_path / "report-2.txt.bak").read_text() == "figures"


def test_name_in_single_quotes(run):
    assert run("echo 'received {file}'") == ["received report-2.txt"]
