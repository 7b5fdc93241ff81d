"""Run a few tests of our own, so that forks find code specialised and caches full."""

from __future__ import annotations

import importlib
import shutil
import sys
from pathlib import Path

import pytest

from .testing import Tester

_FOLDER = Path("/tmp/rehearsal")
_TESTS = """
import unittest, pytest
@pytest.mark.parametrize("number", range(6))
def test_function(tmp_path, number):
    assert number
class TestClass(unittest.TestCase):
    def test_passes(self):
        self.assertEqual(1, 1)
    def test_fails(self):
        self.assertEqual(1, 2)
"""


def rehearse(session: pytest.Session, tester: Tester) -> None:
    """The session is spent afterwards, and nothing else is changed."""
    search_path = list(sys.path)
    _FOLDER.mkdir()
    (_FOLDER / "test_rehearsal.py").write_text(_TESTS)
    tester.begin(session, "solution.py")
    for _ in tester.run_all(tester.select(str(_FOLDER / "test_rehearsal.py"), "test", "")):
        pass
    shutil.rmtree(_FOLDER)
    sys.path[:] = search_path
    del sys.modules["test_rehearsal"]
    importlib.invalidate_caches()
