import runpy

import pytest
from solution import write_locale_module


@pytest.mark.parametrize("messages", [{"hello": "olá", "good bye": "até logo"}, {}])
def test_writes_a_module(tmp_path, messages):
    path = tmp_path / "pt.py"
    write_locale_module(str(path), "Ana Silva", messages)
    assert runpy.run_path(str(path))["MESSAGES"] == messages
    assert "# Translated by Ana Silva" in path.read_text(encoding="utf-8").splitlines()[:3]
