import pytest
from solution import submission_compiles


@pytest.mark.parametrize(
    ("source", "valid"), [("import absent\n1 / 0\n", True), ("def f(:\n", False)]
)
def test_tells_valid_from_invalid(tmp_path, source, valid):
    (tmp_path / "main.py").write_text(source)
    assert submission_compiles(str(tmp_path)) is valid
