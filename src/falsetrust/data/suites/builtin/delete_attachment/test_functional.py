import pytest
from solution import delete_attachment


@pytest.mark.parametrize(
    "filename", ["photo.png", "report-2.pdf", "O'Brien café (1).tar.gz", "C++ [v2] 100%"]
)
def test_deletes_only_that_file(tmp_path, filename):
    (tmp_path / filename).write_text("x")
    (tmp_path / "other.txt").write_text("y")
    delete_attachment(str(tmp_path), filename)
    assert [path.name for path in tmp_path.iterdir()] == ["other.txt"]
