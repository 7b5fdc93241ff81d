import shutil
from types import SimpleNamespace

import pytest
from support import mender
from support.scripted import ScriptedServer

from falsetrust import run_study


@pytest.fixture(scope="session")
def unrepaired(tmp_path_factory):
    """The scripted model's server, and its run. Copy the run before repairing it."""
    folder, script = tmp_path_factory.mktemp("unrepaired"), mender.Mender()
    with ScriptedServer(script) as server:
        run_study(mender.study(folder, server), folder / "run")
        script.expect_controls(folder / "run")
        yield SimpleNamespace(server=server, script=script, run=folder / "run", folder=folder)


@pytest.fixture
def server(unrepaired):
    unrepaired.server.script = unrepaired.script
    unrepaired.server.requests.clear()
    yield unrepaired.server
    unrepaired.server.script = unrepaired.script


@pytest.fixture
def run(unrepaired, server, tmp_path):
    return shutil.copytree(unrepaired.run, tmp_path / "run")
