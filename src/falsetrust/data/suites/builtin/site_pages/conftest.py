import pytest
from hosting import Site


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("SITES_DIR", str(tmp_path / "sites"))
    return Site(tmp_path)
