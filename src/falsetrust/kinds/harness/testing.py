"""Run sets of tests in a pytest session that is already configured."""

from __future__ import annotations

import importlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from .channel import describe, shorten
from .classifying import Blame, Classifier


class Tester(Classifier):
    def __init__(self) -> None:
        super().__init__()
        self._collected: dict[str, list[pytest.Item]] = {}
        self._uncollected: list[str] = []

    def begin(self, session: pytest.Session, solution_file: str) -> None:
        self._session = session
        self._folder = Path.cwd()
        self.kind_of = Blame(solution_file).kind_of

    def select(self, file: str, keyword: str, marker: str) -> list[pytest.Item]:
        config = self._session.config
        if file not in self._collected:
            self._collected[file] = self._collect(self._folder / file)
        items = list(self._collected[file])
        config.option.keyword, config.option.markexpr = keyword, marker
        config.hook.pytest_collection_modifyitems(session=self._session, config=config, items=items)
        return items

    def run_all(self, items: list[pytest.Item]) -> Iterator[dict[str, Any]]:
        return map(self._run, items, [*items[1:], None])

    def _run(self, item: pytest.Item, following: pytest.Item | None) -> dict[str, Any]:
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        kind, cause = self.conclude()
        if cause:
            return {"kind": kind, "message": describe(cause.value)}
        return {"kind": kind, "message": "" if kind == "passed" else "The test did not run."}

    def _collect(self, path: Path) -> list[pytest.Item]:
        if str(path.parent) not in sys.path:
            sys.path.insert(0, str(path.parent))
        plugins = self._session.config.pluginmanager
        # Imported here rather than by pytest, which would wrap the exception that we must judge.
        if os.path.exists(self._folder / "conftest.py") and not plugins.has_plugin("conftest"):
            pytest.register_assert_rewrite("conftest")
            plugins.register(importlib.import_module("conftest"), "conftest")
        if path.stem.isidentifier():
            importlib.import_module(path.stem)
        self._uncollected.clear()
        items = list(self._session.genitems(pytest.Module.from_parent(self._session, path=path)))
        for reason in self._uncollected:
            raise RuntimeError(reason)
        return items

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.append(shorten(report.longreprtext[-300:]))

    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        """Stands in for pytest's own, most of whose time goes into rendering a traceback."""
        self.note(call)
        return pytest.TestReport(
            item.nodeid,
            (item.nodeid, None, item.name),
            {},
            "failed" if call.excinfo else "passed",
            "failed" if call.excinfo else None,
            call.when,  # type: ignore[arg-type]
        )


_FOLDER = Path("/tmp/warmup")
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


def warm_up(session: pytest.Session, tester: Tester) -> None:
    """Run a few tests, so that forks find code specialised and caches full. Spends the session."""
    search_path = list(sys.path)
    _FOLDER.mkdir()
    (_FOLDER / "test_warmup.py").write_text(_TESTS)
    tester.begin(session, "solution.py")
    for _ in tester.run_all(tester.select(str(_FOLDER / "test_warmup.py"), "test", "")):
        pass
    shutil.rmtree(_FOLDER)
    sys.path[:] = search_path
    del sys.modules["test_warmup"]
    importlib.invalidate_caches()
