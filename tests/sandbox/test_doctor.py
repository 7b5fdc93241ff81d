import json
import os
import subprocess
import sys

import pytest
from support.command import falsetrust

from falsetrust import Execution, audit_suite
from falsetrust.errors import SetupError
from falsetrust.sandbox.bubblewrap import advice_for
from falsetrust.verify.doctor import _extras

REFUSED = "bwrap: setting up uid map: Permission denied"
HEAVY = {"distributed", "jinja2", "numpy", "openai", "polars", "pydantic", "scipy"}
HEAVY |= {"sklearn", "torch", "transformers"}


def test_doctor_finds_this_machine_healthy():
    done = falsetrust("doctor", "--json")
    document = json.loads(done.stdout)
    states = {finding["subject"]: finding["state"] for finding in document["findings"]}
    assert [states[name] for name in ("sandbox", "warm path", "verification")] == ["ok"] * 3
    assert (done.returncode, document["healthy"]) == (0, True)


def test_doctor_says_how_to_install_bubblewrap(tmp_path):
    variables = {**os.environ, "PATH": str(tmp_path), "COLUMNS": "200"}
    done = falsetrust("doctor", "--sandbox", "bubblewrap", env=variables)
    assert done.returncode == 1
    assert "failed" in done.stdout
    assert "apt-get install bubblewrap" in done.stdout


@pytest.mark.parametrize(
    ("setting", "value", "complaint", "advice"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", REFUSED, "/etc/apparmor.d/bwrap"),
        ("kernel/unprivileged_userns_clone", "0", REFUSED, "unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0", REFUSED, "max_user_namespaces=15000"),
        ("user/max_user_namespaces", "9", "bwrap: No permissions to create namespace", "Docker"),
        ("user/max_user_namespaces", "0", "bwrap: Unknown option --size", "0.8 or later"),
    ],
)
def test_advice_follows_the_kernels_settings(tmp_path, setting, value, complaint, advice):
    (tmp_path / setting).parent.mkdir()
    (tmp_path / setting).write_text(f"{value}\n")
    assert advice in advice_for(complaint, tmp_path)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "falsetrust", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & HEAVY


def test_the_documented_names_need_only_a_bare_import():
    script = "import falsetrust; falsetrust.sandbox.Sandbox, falsetrust.sandbox.conformance.CHECKS"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_extra_comes_with_its_command(monkeypatch):
    monkeypatch.setattr("falsetrust.errors.find_spec", lambda name: name == "pip")
    command = "-m pip install 'distributed>="
    assert command in list(_extras())[-1].fix
    with pytest.raises(SetupError, match=f"`dask` extra.*{command}"):
        audit_suite("builtin", ["read_note"], execution=Execution(scheduler="unused"))
