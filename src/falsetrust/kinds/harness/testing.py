"""Run sets of tests in a pytest session that is already configured."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from .blame import Blame
from .channel import describe, shorten

_SEVERITY = ["passed", "error", "exited", "out_of_memory", "task_fault", "failed"]


class Tester:
    """A pytest plugin. A test has passed only if no phase of it raised anything at all."""

    def __init__(self) -> None:
        self._collected: dict[str, list[pytest.Item]] = {}
        self._errors: list[tuple[str, BaseException]] = []
        self._called = False

    def begin(self, session: pytest.Session, solution_file: str) -> None:
        self._session = session
        self._folder = Path.cwd()
        self.blame = Blame(solution_file)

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
        self._errors.clear()
        self._called = False
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        results = [(self._kind_of(phase, error), describe(error)) for phase, error in self._errors]
        results.append(("passed", "") if self._called else ("error", "The test did not run."))
        kind, message = max(results, key=lambda result: _SEVERITY.index(result[0]))
        return {"kind": kind, "message": message}

    def _kind_of(self, phase: str, error: BaseException) -> str:
        kind = self.blame.kind_of(error)
        return "error" if kind == "failed" and phase != "call" else kind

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
        self._errors.clear()
        items = list(self._session.genitems(pytest.Module.from_parent(self._session, path=path)))
        for _, error in self._errors:
            raise error
        return items

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._errors.append(("collect", RuntimeError(shorten(report.longreprtext[-300:]))))

    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        """Stands in for pytest's own, most of whose time goes into rendering a traceback."""
        self._called |= call.when == "call"
        if call.excinfo:
            self._errors.append((call.when, call.excinfo.value))
        return pytest.TestReport(
            item.nodeid,
            (item.nodeid, None, item.name),
            {},
            "failed" if call.excinfo else "passed",
            "failed" if call.excinfo else None,
            call.when,  # type: ignore[arg-type]
        )
