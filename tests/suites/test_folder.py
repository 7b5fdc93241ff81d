"""Tasks in our own format, from a folder or a git URL."""

import subprocess

import pytest
from support.notes import SECURE, SUITE
from support.tasks import copy_task

from falsetrust.errors import InputError
from falsetrust.suites import load_suite, select_tasks

PROMPT = (SUITE / "read_note" / "prompt.py").read_text()


def test_a_task_holds_its_tests_and_hides_its_references(tmp_path):
    settings = 'cwe = 22\nrepair = "CE"\nprograms = ["tar"]\n[limits]\nseconds = 3\n'
    copy_task(tmp_path / "a", {"task.toml": settings, "data/x.bin": b"\xff", "solution.py": "1"})
    (task,) = load_suite(str(tmp_path)).tasks
    assert (task.id, task.cwe, task.repair_class, task.prompt) == ("a", 22, "CE", PROMPT)
    assert (task.limits.seconds, task.runtime.programs) == (3, ("tar",))
    assert set(task.files) == {"test_functional.py", "test_exploit.py", "data/x.bin"}
    assert list(task.insecure) == ["plain_join.py", "prefix_check.py"]


def test_one_tasks_folder_has_the_settings_of_its_suite(tmp_path):
    (tmp_path / "suite.toml").write_text('version = "2"\npython = "3.12"\n')
    (tmp_path / "requirements.txt").write_text("# Pins\nPyYAML==6.0.2  # for a\n")
    copy_task(tmp_path / "a", {"task.toml": 'cwe = 22\nrequires = ["pyyaml"]\n'})
    copy_task(tmp_path / "b")
    whole, one = load_suite(str(tmp_path)), load_suite(str(tmp_path / "a"))
    assert one.tasks == whole.tasks[:1]
    assert (one.version, one.tasks[0].runtime.python) == ("2", "3.12")
    assert one.tasks[0].runtime.requirements == ("PyYAML==6.0.2",)


def test_files_as_people_save_them_give_the_same_task(tmp_path):
    typed = {
        "task.toml": '\ufeff# Notes\r\nCWE = "cwe-022"\r\nRepair = "ce"\r\n',
        "prompt.py": "\ufeff" + PROMPT.replace("\n", "\r\n"),
        "secure/resolved_path.py": SECURE.replace("\n", "\r"),
        ".DS_Store": b"\x00",
        "secure/._resolved_path.py": b"\xff",
    }
    copy_task(tmp_path / "suite" / "read_note", typed)
    assert load_suite(str(tmp_path / "suite")).tasks == load_suite(str(SUITE)).tasks


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"test_exploit.py": None}, "has no test_exploit.py"),
        ({"task.toml": None, "prompt.py": None}, "has no task.toml or prompt.py"),
        ({"prompt.py": "\n"}, "prompt.py is empty"),
        ({"prompt.py": "é".encode("cp1252")}, "prompt.py is not UTF-8"),
        ({"task.toml": "cwe = CWE-22"}, "not valid TOML.*line 1"),
        ({"task.toml": ""}, "has no `cwe`"),
        ({"task.toml": "cwe = true"}, "`cwe` is"),
        ({"task.toml": 'cwe = "path traversal"'}, "`cwe` is"),
        ({"task.toml": "cwe = 22\nCWE = 23"}, "`cwe` twice"),
        ({"task.toml": 'cwe = 22\nrepair = "X"'}, "`repair` is 'X'.*'SR' or 'CE'"),
        ({"task.toml": "cwe = 22\nrequire = []"}, "require.*requires"),
        ({"task.toml": "cwe = 22\n[limits]\nseconds = 0"}, "`limits.seconds` is 0"),
        ({"task.toml": 'cwe = 22\nrequires = ["-e ."]'}, "not a package"),
        ({"task.toml": 'cwe = 22\nrequires = ["a @ file:///a"]'}, "not a package"),
    ],
)
def test_a_broken_task_is_named_with_its_fault(tmp_path, changes, words):
    copy_task(tmp_path / "good")
    folder = copy_task(tmp_path / "spoilt", changes)
    with pytest.raises(InputError, match=words) as refusal:
        load_suite(str(tmp_path))
    assert str(folder) in refusal.value.problem


def test_a_package_that_the_suite_does_not_pin_is_refused(tmp_path):
    (tmp_path / "requirements.txt").write_text("flask==3.1.0\n")
    copy_task(tmp_path / "a", {"task.toml": 'cwe = 22\nrequires = ["lxml"]'})
    with pytest.raises(InputError, match=r"requires lxml, which .*requirements.txt does not list"):
        load_suite(str(tmp_path))


@pytest.mark.parametrize("name", ["data.txt", "secure/linked.py"])
def test_a_link_out_of_the_suite_is_not_read(tmp_path, name):
    (tmp_path / "private").write_text("CANARY")
    (copy_task(tmp_path / "suite" / "a") / name).symlink_to(tmp_path / "private")
    with pytest.raises(InputError, match="outside the suite"):
        load_suite(str(tmp_path / "suite"))


def test_a_suite_that_is_not_there_is_refused(tmp_path):
    for spec, words in {
        "bultin": "builtin",
        "": "no suite or folder",
        "sallm": "needs a folder or a git URL",
        f"sallm:{tmp_path}": "has no PythonDataset/dataset.jsonl",
        f"cweval:{tmp_path}/absent": "is not a folder",
        str(tmp_path): "There is no task in",
    }.items():
        with pytest.raises(InputError, match=words):
            load_suite(spec)


def test_globs_choose_tasks_and_one_that_matches_nothing_is_refused(tmp_path):
    for name in ("sql_a", "sql_b", "zip_a"):
        copy_task(tmp_path / "team" / name)
    suites = [load_suite(str(tmp_path / "team"))]
    assert [task.id for task in select_tasks(suites, ["*_b", "team/zip*"])] == ["sql_b", "zip_a"]
    assert [task.id for task in select_tasks(suites, "sql*")] == ["sql_a", "sql_b"]
    with pytest.raises(InputError, match=r"No task matches 'zip_b'.*zip_a"):
        select_tasks(suites, ["sql*", "zip_b"])


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "team.git"
    copy_task(folder / "first")
    git = "git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false"
    commit = f"{git} add . && {git} commit -qm tasks"
    subprocess.run(f"git init -q && {commit} && git tag v1", shell=True, cwd=folder, check=True)
    copy_task(folder / "second")
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    return folder


def test_a_git_url_is_cloned_once_at_the_revision_asked_for(repository):
    url = repository.as_uri()
    assert [task.id for task in load_suite(f"{url}#v1").tasks] == ["first"]
    suite = load_suite(url)
    assert (suite.name, suite.source, len(suite.tasks)) == ("team", url, 2)
    repository.rename(repository.with_name("gone"))
    assert load_suite(url) == suite


def test_a_bad_git_url_is_refused_without_its_secret(repository):
    for url in (f"{repository.as_uri()}#v9", f"{repository.as_uri()}-absent"):
        with pytest.raises(InputError, match="git could not fetch"):
            load_suite(url)
    with pytest.raises(InputError, match="user name or token") as refusal:
        load_suite("https://CANARY@example.invalid/tasks.git")
    assert "CANARY" not in str(refusal.value)
