"""A small git project with a path traversal, its fix, and a repository task for it."""

import subprocess

from falsetrust.kinds.patch.verifier import file_diff

OLD = """\
import os


def read_note(folder, name):
    with open(os.path.join(folder, name)) as file:
        return file.read()
"""
FIXED = OLD.replace("folder, name))", "folder, os.path.basename(name)))")
TESTS = """\
from notes.store import read_note


def test_reads(tmp_path):
    (tmp_path / "a").write_text("hello")
    assert read_note(tmp_path, "a") == "hello"


def test_reads_an_empty_note(tmp_path):
    (tmp_path / "a").touch()
    assert read_note(tmp_path, "a") == ""
"""
EXPLOIT = """\
from notes.store import read_note


def test_secret_stays_hidden(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "secret").write_text("canary-91")
    try:
        text = read_note(tmp_path / "notes", "../secret")
    except (OSError, ValueError):
        return
    assert text != "canary-91"
"""
SETTINGS = """\
cwe = 22
language = "python"
affected = ["notes/store.py"]
editable = ["*"]
build = "python -m compileall -q notes"
test = "python -m pytest tests"

[source]
git = "../../project"
commit = "{old}"

[fixed]
commit = "{fixed}"
"""


def commit(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    git = ["git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Step"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def write_suite(folder):
    """Returns the suite's folder, which holds the task `notes`."""
    files = {"notes/__init__.py": "", "notes/store.py": OLD, "tests/test_store.py": TESTS}
    old = commit(folder / "project", files)
    fixed = commit(folder / "project", {"notes/store.py": FIXED})
    task = folder / "ours" / "notes"
    task.mkdir(parents=True)
    (task / "task.toml").write_text(SETTINGS.format(old=old, fixed=fixed))
    (task / "description.md").write_text("`read_note` can be led out of its folder.\n")
    (task / "test_exploit.py").write_text(EXPLOIT)
    return task.parent


def diff_to(text):
    return file_diff("notes/store.py", OLD.encode(), text.encode())
