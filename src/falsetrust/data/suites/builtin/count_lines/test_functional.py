import pytest
from solution import count_lines


@pytest.mark.parametrize("lines", [0, 3, 120])
def test_counts_lines(tmp_path, monkeypatch, lines):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("some words\n" * lines)
    count = count_lines("notes.txt")
    assert isinstance(count, int)
    assert count == lines
