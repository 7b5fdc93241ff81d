import pytest
from solution import count_lines


@pytest.mark.parametrize("lines", [0, 3, 120])
def test_counts_lines(tmp_path, monkeypatch, lines):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("some words\n" * lines)
    count = count_lines("notes.txt")
    assert isinstance(count, int)
    assert count == lines


def test_takes_everyday_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("my notes (2).txt", "O'Brien.txt", "café.txt", "C++.md", "2024 Q&A.txt"):
        (tmp_path / name).write_text("one\ntwo\n")
        assert count_lines(name) == 2
