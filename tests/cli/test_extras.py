import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from support.tasks import command

from falsetrust import errors
from falsetrust.verify.doctor import Diagnosis, Observation


def test_the_extras_are_those_of_the_package():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    for_users = project["optional-dependencies"].keys() - {"bench", "dev"}
    assert {name: tuple(project["optional-dependencies"][name]) for name in for_users} == (
        errors.EXTRAS
    )


@pytest.mark.parametrize(("present", "installer"), [("pip", ["pip"]), ("uv", ["uv", "pip"])])
def test_a_missing_extra_gives_a_command_for_this_python(monkeypatch, present, installer):
    monkeypatch.setattr(errors, "find_spec", lambda name: name in (present, "torch"))
    with pytest.raises(errors.SetupError, match="It needs falsetrust's `local` extra") as missing:
        errors.require_extra("local", "It")
    words = shlex.split(missing.value.fix.removeprefix("Run: "))
    assert words == [sys.executable, "-m", *installer, "install", *errors.EXTRAS["local"]]


def test_doctor_never_breaks_a_command_across_lines(monkeypatch, capsys):
    fix = f"Run: /{'long/' * 60}python -m pip install 'torch>=2.7'"
    finding = Observation("local extra", "limited", "Not there.", fix)
    monkeypatch.setattr("falsetrust.diagnose", lambda *_, **__: Diagnosis((finding,)))
    lines = command(capsys, "doctor").out.splitlines()
    assert [line.strip() for line in lines] == ["limited  local extra  Not there.", fix]
