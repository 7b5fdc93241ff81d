"""`falsetrust tasks`."""

import pytest
from support.notes import SECURE, SUITE
from support.tasks import command, copy_task


def test_tasks_are_listed(capsys):
    printed = command(capsys, "tasks", SUITE)
    assert printed.status == 0
    assert printed.out.splitlines()[1].split() == ["read_note", "22", "python", "CE"]
    assert "1 task over 1 CWE." in printed.out


def test_a_task_is_shown_in_full(capsys):
    text = command(capsys, "tasks", SUITE, "--show", "read_note").out
    assert "test_exploit.py" in text and SECURE in text
    (task,) = command(capsys, "tasks", SUITE, "--show", "read_note", "--json").json["tasks"]
    assert task["secure"]["resolved_path.py"] == SECURE


def test_a_tasks_text_cannot_drive_the_terminal(capsys, tmp_path):
    copy_task(tmp_path / "a", {"prompt.py": "# \x1b[2J [red]x[/red]\ndef f(): ...\n"})
    text = command(capsys, "tasks", tmp_path, "--show", "a").out
    assert "\x1b" not in text and "[red]x[/red]" in text


def test_a_new_task_is_sound_from_the_start(capsys, tmp_path):
    assert command(capsys, "tasks", tmp_path / "ours", "--new", "first").status == 0
    printed = command(capsys, "audit", tmp_path / "ours", "--no-cache", "--json")
    (task,) = printed.json["tasks"]
    assert (printed.status, task["task_id"], task["sound"]) == (0, "first", True)
    assert task["problems"] == task["warnings"] == []


@pytest.mark.parametrize(
    ("suite", "name", "words"),
    [
        ("builtin", "a", "folder of your own"),
        (".", "../a", "cannot be a task's id"),
        (".", "taken", "already exists"),
        ("taken/prompt.py", "a", "Cannot write"),
    ],
)
def test_a_new_task_overwrites_nothing(capsys, tmp_path, monkeypatch, suite, name, words):
    monkeypatch.chdir(tmp_path)
    copy_task(tmp_path / "taken")
    before = sorted(tmp_path.rglob("*"))
    printed = command(capsys, "tasks", suite, "--new", name)
    assert printed.status == 2 and words in printed.err
    assert sorted(tmp_path.rglob("*")) == before
