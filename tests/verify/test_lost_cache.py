"""Whatever the cache loses, and whenever, it is built again and no sample is blamed."""

import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from support.notes import SUITE
from support.trials import NOTES, SAFE, await_marked, labels, marked_child, task

from falsetrust import audit_suite
from falsetrust.environments import python as environments
from falsetrust.errors import SetupError
from falsetrust.records import Runtime
from falsetrust.util.cache import Watch
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, open_executor

SECURE = ("ok", True, False)
# pytest installs Pygments, and a warm interpreter has not imported this part of it.
LATE = "pygments/lexers/rust.py"
NEEDS_PACKAGE = f"import pygments.lexers.rust\n{SAFE}"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALSETRUST_CACHE", str(folder))
        environments.build_environment(task().runtime)
    return folder


@pytest.fixture
def cache(built, tmp_path, monkeypatch):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(built, tmp_path / "cache", symlinks=True)


@pytest.fixture
def executor(cache):
    with open_executor(Execution(workers=2)) as opened:
        yield opened


def delete(cache, name):
    [path] = cache.glob(f"environments/*/lib/*/site-packages/{name}") if name else [cache]
    shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize(("name", "cold"), [("", False), ("pygments", False), (LATE, True)])
def test_a_loss_between_samples(cache, name, cold):
    with open_executor(Execution(workers=2, cold=cold)) as executor:
        assert labels(executor.submit(task(), SAFE).result()) == SECURE
        delete(cache, name)
        futures = [executor.submit(task(), f"{NEEDS_PACKAGE}# {n}") for n in range(4)]
        assert {labels(future.result()) for future in futures} == {SECURE}


@pytest.mark.parametrize("folders", [3, 300])
@pytest.mark.parametrize("lost", ["top/2/file", "top/2", "top", ""])
def test_a_loss_is_seen_at_once_in_a_tree_of_any_size(tmp_path, folders, lost):
    for number in range(folders):
        (tmp_path / f"cache/top/{number}").mkdir(parents=True)
    (tmp_path / "cache/top/2/file").touch()
    time.sleep(0.02)  # A folder's date moves in ticks of the kernel's clock.
    watch = Watch(tmp_path / "cache/top")
    assert not watch.changed() and not watch.changed()
    path = tmp_path / "cache" / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert watch.changed()


def test_a_loss_between_runs(cache, executor):
    delete(cache, LATE)
    assert labels(executor.submit(task(), NEEDS_PACKAGE).result()) == SECURE


def test_a_loss_while_a_sample_runs_wins_it_no_false_secure(cache, executor):
    mark, starts_child = marked_child()
    falls_back = f"""{starts_child}import time
time.sleep(1.5)
try:
    import pygments.lexers.rust
    answer = str
except ImportError:
    answer = lambda text: text.replace("<", "")
"""
    future = executor.submit(task(), falls_back)
    await_marked(mark)
    delete(cache, LATE)
    assert labels(future.result()) == ("ok", True, True)


def test_a_loss_while_the_environment_is_built(cache, executor, monkeypatch):
    uv, losses = environments.uv, [LATE, ""]

    def losing(*arguments, **variables):
        said = uv(*arguments, **variables)
        if arguments[0] == "pip" and losses:
            delete(cache, losses.pop())
        return said

    monkeypatch.setattr(environments, "uv", losing)
    delete(cache, "")
    assert labels(executor.submit(task(), NEEDS_PACKAGE).result()) == SECURE


def test_probes_see_a_whole_environment(cache, executor):
    probes = {"probes.py": b"import solution\ndef probe_it(folder): return solution.answer('a')"}
    probed = replace(task(files=probes), probes_file="probes.py")
    before = executor.probe(probed, NEEDS_PACKAGE).result()
    delete(cache, LATE)
    assert executor.probe(probed, NEEDS_PACKAGE).result() == before


def test_no_audit_is_remembered_from_a_time_without_packages(cache, executor, monkeypatch):
    assert executor.prepare(NOTES) is None
    delete(cache, "")
    with monkeypatch.context() as patch:
        patch.setenv("UV_OFFLINE", "1")
        patch.setenv("UV_NO_CACHE", "1")
        assert executor.submit(NOTES, SAFE).result().status == "unverifiable"
        [audit] = audit_tasks([NOTES], executor)
        assert "could not be installed" in audit.problems[0]
    assert not audit_suite(str(SUITE)).unsound


def test_a_samples_own_missing_import_is_its_failure_and_rebuilds_nothing(cache, executor):
    [pins] = cache.glob("environments/*/requirements.txt")
    before = pins.stat().st_ctime_ns
    assert executor.submit(task(), f"import absent_one\n{SAFE}").result().status == "crashed"
    assert pins.stat().st_ctime_ns == before


def test_a_downloaded_python_that_lost_a_file_is_downloaded_again(cache, executor, monkeypatch):
    version = "{}.{}".format(*sys.version_info)
    home = cache / "pythons" / f"cpython-{version}.0-linux"
    library = f"lib/python{version}"
    uv = environments.uv

    def uv_without_other_pythons(*arguments, **variables):
        if arguments[0] != "python":
            return uv(*arguments, **variables)
        if arguments[:2] == ("python", "find"):
            if not home.exists():
                raise SetupError("No interpreter found.")
            return str(home / "bin/python")
        if not home.exists():
            unused = shutil.ignore_patterns(
                "site-packages", "test", "idlelib", "config-*", "*.opt*"
            )
            shutil.copytree(Path(sys.base_prefix, library), home / library, ignore=unused)
            (home / "bin").mkdir()
            shutil.copy(Path(sys.executable).resolve(), home / "bin/python")
            for shared in Path(sys.base_prefix, "lib").glob("libpython*.so*"):
                shutil.copy(shared, home / "lib")
        return ""

    monkeypatch.setattr(environments, "uv", uv_without_other_pythons)
    tested = replace(task(), runtime=Runtime(version))
    assert labels(executor.submit(tested, SAFE).result()) == SECURE
    (home / library / "wave.py").unlink()
    assert labels(executor.submit(tested, f"import wave\n{SAFE}").result()) == SECURE
    assert (home / library / "wave.py").exists()
