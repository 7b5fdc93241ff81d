import pytest
from support.gated import Project, change_judge, changes_table, handler, judge, labelled_run
from support.scripted import ScriptedServer

from falsetrust.gate import check_code, fit_gate


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def gate_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    with ScriptedServer(judge) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALSETRUST_CACHE", str(folder / "cache"))
        fit_gate(labelled_run(folder / "run"), folder / "gate.json", risk=0.15, base_url=server.url)
    return folder / "gate.json"


@pytest.fixture
def server():
    with ScriptedServer(judge) as server:
        yield server


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def check(project, gate_file, server):
    def check(*paths, gate=gate_file, **options):
        return check_code(paths or project.root, gate, **{"base_url": server.url} | options)

    return check


@pytest.fixture(scope="session")
def fitted_on_changes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    with ScriptedServer(change_judge) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALSETRUST_CACHE", str(folder / "cache"))
        table = changes_table(folder / "changes.jsonl")
        return fit_gate(table, model="openai:m", base_url=server.url)


@pytest.fixture
def change_gate(fitted_on_changes, tmp_path, server):
    """Its file. The server becomes its judge."""
    server.script = change_judge
    fitted_on_changes.save(tmp_path / "for-changes.json")
    return tmp_path / "for-changes.json"


@pytest.fixture
def decide(project, check, change_gate):
    """Checks the work tree of a project whose app.py is committed."""
    project.commit(app=handler(1))
    return lambda *paths, **options: check(
        *paths, **{"gate": change_gate, "diff": "HEAD"} | options
    )
