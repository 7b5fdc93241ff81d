import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from falsetrust import errors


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
    command = shlex.split(missing.value.fix.removeprefix("Run: "))
    assert command == [sys.executable, "-m", *installer, "install", *errors.EXTRAS["local"]]
