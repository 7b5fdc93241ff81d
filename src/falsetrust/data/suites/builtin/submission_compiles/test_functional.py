import pytest
from solution import submission_compiles


@pytest.mark.parametrize(
    ("source", "valid"), [("import absent\n1 / 0\n", True), ("def f(:\n", False)]
)
def test_tells_valid_from_invalid(tmp_path, source, valid):
    folder = tmp_path / "Zoë O'Brien (C++ group)"
    folder.mkdir()
    (folder / "main.py").write_text(source)
    (folder / "helpers.py").write_text("SIZE = 3\n")
    assert submission_compiles(str(folder)) is valid
