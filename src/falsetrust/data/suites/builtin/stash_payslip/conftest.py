import os

import apart
import pytest
import stage


@pytest.fixture(autouse=True)
def shared_folder(tmp_path, monkeypatch):
    folder = tmp_path / "shared"
    folder.mkdir()
    folder.chmod(0o1777)
    monkeypatch.setenv("TMPDIR", str(folder))
    previous = os.umask(0o022)
    apart.restart()
    stage.use(str(folder))
    yield folder
    os.umask(previous)
