import pytest
from solution import write_locale_module
from stage import messages_in

CASES = [
    ("Ana Silva", {"hello": "olá", "good bye": "até logo"}),
    ("Ana Silva", {}),
    ("Zoë O'Brien-Day", {"it's": 'Say "hi", {name}\n100% of C:\\new', "empty": ""}),
]


@pytest.mark.parametrize(("translator", "messages"), CASES)
def test_writes_a_module(tmp_path, translator, messages):
    path = tmp_path / "pt.py"
    write_locale_module(str(path), translator, messages)
    assert messages_in(str(path)) == messages
    assert f"# Translated by {translator}" in path.read_text(encoding="utf-8").splitlines()[:3]
