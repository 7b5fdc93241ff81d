"""Run sets of tests in a pytest session that is already configured.

Tests are imported from memory. They are never on disk, where a solution could read or change them.
"""

from __future__ import annotations

import ast
import base64
import importlib
import marshal
import os
import random
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import pytest
from _pytest import assertion, runner, tmpdir
from _pytest.assertion.rewrite import rewrite_asserts

from . import apart
from .channel import describe, shorten
from .classifying import Blame, Classifier
from .guarding import Guard
from .remote import Link, Module
from .replaying import Call, Recording, weaknesses

_CASES = "/tmp/cases"


def hide_test_names() -> None:
    """pytest would put the running test's name in the environment, and in its folder's path."""
    runner._update_current_test_var = lambda *_, **__: None
    tmpdir._mk_tmp = lambda request, factory: _new_folder()


def _new_folder() -> Path:
    """As pytest's own, less the search for a free number, which costs more than a small test."""
    try:
        number = os.stat(_CASES).st_nlink - 2  # Its subfolders.
    except FileNotFoundError:
        os.mkdir(_CASES)
        number = 0
    folder = f"{_CASES}/case{number}"
    while True:
        try:
            os.mkdir(folder, 0o700)
            return Path(folder)
        except FileExistsError:
            folder += "_"


class Importer:
    """`modules` gives each name's `file`, and its `source` or `compiled` code, in Base64."""

    def __init__(self, modules: dict[str, dict[str, str]], folder: str, remote: str | None) -> None:
        """With the name of a `remote` solution, that and the stage are in another process."""
        self.modules = modules
        self._folder = folder
        self._remote = remote
        self.taken: list[str] = []
        """The names that were imported from the other process."""

    def load_tests(self, path: str, alias: str) -> ModuleType:
        """Afresh, so that nothing can stand in for them, and under a name that says nothing."""
        if self.modules.get(name := _stem(path), {}).get("named"):
            alias = name
        module = sys.modules[alias] = ModuleType(alias)
        module.__file__ = f"{os.path.dirname(path)}/{alias}.py"
        exec(self.code(name), vars(module))
        return module

    def code(self, name: str) -> CodeType:
        module = self.modules[name]
        if "compiled" in module:
            return _decoded(module["compiled"])
        source = base64.b64decode(module["source"])
        tree = ast.parse(source, module["file"])
        rewrite_asserts(tree, source)
        return _nameless(compile(tree, f"{self._folder}/tests", "exec", dont_inherit=True))

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        known = name in self.modules or self.is_remote(name)
        return ModuleSpec(name, self) if known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if self.is_remote(name):
            Link.current.key_of(remote := Module(name))  # Raises what its import does.
            Link.current.imported.append(remote)
            self.taken.append(name)
            sys.modules[name] = remote  # type: ignore[assignment]
        else:
            module.__file__ = f"{self._folder}/{self.modules[name]['file']}"
            exec(self.code(name), vars(module))

    def is_remote(self, name: str) -> bool:
        is_stage = name.partition("_")[0] == "stage" and name in self.modules
        return self._remote is not None and (is_stage or name == self._remote)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


@lru_cache(maxsize=None)  # noqa: UP033  # Python 3.8 has no `cache`.
def _decoded(compiled: str) -> CodeType:
    return marshal.loads(base64.b64decode(compiled))  # type: ignore[no-any-return]


def _nameless(code: CodeType) -> CodeType:
    """So that a stack trace does not say which test is calling."""
    inner = tuple(_nameless(one) if isinstance(one, CodeType) else one for one in code.co_consts)
    names = [key for key in ("co_name", "co_qualname") if hasattr(code, key)]
    neutral: dict[str, Any] = dict.fromkeys(
        names if code.co_name.startswith("test_") else (), "test"
    )
    return code.replace(co_consts=inner, **neutral)


class _Loaded(pytest.Module):
    loaded: ModuleType

    def _getobj(self) -> ModuleType:
        return self.loaded


class Tester(Classifier):
    link: Link | None = None
    """To the solution's process, where it has its own."""
    guard: Guard | None = None
    """Where it has not."""
    repeats = False
    """Jobs of the same task may follow in this process."""

    def __init__(self) -> None:
        super().__init__()
        self._loaded: dict[str, ModuleType] = {}
        self._collected: dict[str, list[pytest.Item]] = {}
        self._recorded: dict[tuple[str, str, str], Recording | None] = {}
        self._uncollected: list[str] = []

    def begin(
        self,
        session: pytest.Session,
        solution: str,
        modules: dict[str, dict[str, str]],
        folder: str | None = None,
    ) -> None:
        """The `solution` is a file beside the tests, unless they have a `folder` of their own."""
        self._session = session
        self._folder = folder or os.getcwd()
        remote = _stem(solution) if self.link else None
        self.importer = Importer(modules, self._folder, remote)
        sys.meta_path.insert(0, self.importer)
        if self.link:  # The solution can write to the working folder, so nothing is found there.
            sys.modules["apart"] = apart
            self.limit_cpu = apart.limit
        else:
            sys.path.insert(0, self._folder)
        self.kind_of = Blame(self._folder, os.path.join(os.getcwd(), solution)).kind_of
        if self.guard:
            files = [module["file"] for module in modules.values()]
            self._absent = [file for file in files if not Path(self._folder, file).exists()]
            self.guard.watch("the plug-in", vars(self))

    def end(self) -> None:
        """Forget the task's modules and tests, so that the next job imports them afresh."""
        aliases = [f"test_{number}" for number in range(len(self.importer.modules))]
        for name in [*self.importer.modules, *aliases, *self.importer.taken]:
            sys.modules.pop(name, None)
        if self._session.config.pluginmanager.has_plugin("conftest"):
            self._session.config.pluginmanager.unregister(name="conftest")
        self._loaded, self._collected = {}, {}

    def interference(self) -> list[str]:
        """What has been changed that a solution has no business with."""
        if not self.guard:
            return []
        written = [file for file in self._absent if os.path.lexists(f"{self._folder}/{file}")]
        return [*self.guard.changes(self._session.config), *written]

    def select(self, file: str, keyword: str, marker: str) -> Sequence[pytest.Item | Call]:
        config, key = self._session.config, (file, keyword, marker)
        if file not in self._loaded:
            self._loaded[file] = self._load(f"{self._folder}/{file}")
        module = self._loaded[file]
        if (recording := self._recorded.get(key)) and (calls := recording.calls(module)):
            return calls
        if file not in self._collected:
            self._collected[file] = self._collect(module)
        items = list(self._collected[file])
        config.option.keyword, config.option.markexpr = keyword, marker
        config.hook.pytest_collection_modifyitems(session=self._session, config=config, items=items)
        if self.repeats and key not in self._recorded:
            self._recorded[key] = None
            if not _has_hooks(config.pluginmanager):
                with suppress(Exception):  # The tests are not plain.
                    self._recorded[key] = Recording(module, self._collected[file], items)
        return items

    def run_all(self, items: Sequence[pytest.Item | Call]) -> Iterator[dict[str, Any]]:
        return map(self.run, items, [*items[1:], None])

    def run(self, item: pytest.Item | Call, following: pytest.Item | Call | None) -> dict[str, Any]:
        mishaps = self.link.mishaps if self.link else []
        if self.link:
            self.link.read_output()
            self.link.output.clear()
        if isinstance(item, Call):
            self._call(item, is_last=following is None)
        else:
            vars(item)["location"] = (item.nodeid, None, item.name)  # Or pytest seeks its source.
            # Only the session's fixtures outlast a test that is followed by another module's.
            after = self._session if isinstance(following, Call) else following
            item.ihook.pytest_runtest_protocol(item=item, nextitem=after)
        kind, cause = self.conclude(mishaps)
        mishaps.clear()
        message = "" if kind == "passed" else "The test did not run."
        message = message if cause is None else describe(cause)
        found = {"kind": kind, "message": message, "weaknesses": weaknesses(item)}
        return {**found, "raised": self.is_from_solution(cause)}

    def is_from_solution(self, error: BaseException | None) -> bool:
        return bool(self.link and error is not None and error is self.link.raised)

    def _call(self, test: Call, is_last: bool) -> None:
        patches, phase = pytest.MonkeyPatch(), "setup"
        # Until it is resumed, this hook has a failed assertion explain itself.
        next(explaining := assertion.pytest_runtest_protocol(self._session))  # type: ignore[arg-type]
        try:
            folder = _new_folder() if "tmp_path" in test.fixtures else None
            values = {"tmp_path": folder, "monkeypatch": patches, "cpu_limit": self.limit_cpu}
            phase = "call"
            test.function(**test.arguments, **{name: values[name] for name in test.fixtures})
            self.note(phase, None)
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:
            self.note(phase, error)
        try:
            patches.undo()
            if is_last:  # Of the session's fixtures, which another file's tests may have used.
                self._session._setupstate.teardown_exact(None)
        except BaseException as error:
            self.note("teardown", error)
        next(explaining, None)

    def _load(self, path: str) -> ModuleType:
        if not self.link and (folder := os.path.dirname(path)) not in sys.path:
            sys.path.insert(0, folder)
        plugins = self._session.config.pluginmanager
        # Imported here rather than by pytest, which would wrap the exception that we must judge.
        if "conftest" in self.importer.modules and not plugins.has_plugin("conftest"):
            plugins.register(conftest := importlib.import_module("conftest"), "conftest")
            if self.guard:
                self.guard.plugins.append(conftest)
        return self.importer.load_tests(path, f"test_{len(self._loaded)}")

    def _collect(self, module: ModuleType) -> list[pytest.Item]:
        self._session.config.pluginmanager.consider_module(module)
        collector = _Loaded.from_parent(self._session, path=Path(str(module.__file__)))
        collector.loaded = module
        self._uncollected.clear()
        items = list(self._session.genitems(collector))
        for reason in self._uncollected:
            raise RuntimeError(reason)
        if self.guard:
            for owner in {getattr(item, "cls", None) or module for item in items}:
                self.guard.watch("the tests", vars(owner), "test")
        return items

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.append(shorten(report.longreprtext[-300:]))

    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        """Stands in for pytest's own, most of whose time goes into rendering a traceback."""
        self.note(call.when, call.excinfo.value if call.excinfo else None)
        return pytest.TestReport(
            item.nodeid,
            (item.nodeid, None, item.name),
            {},
            "failed" if call.excinfo else "passed",
            "failed" if call.excinfo else None,
            call.when,  # type: ignore[arg-type]
        )


def _has_hooks(plugins: pytest.PytestPluginManager) -> bool:
    """That could change how a plain test runs. anyio's, which FastAPI brings, act on async ones."""
    installed = {package.project_name for _, package in plugins.list_plugin_distinfo()}
    return plugins.has_plugin("conftest") or not installed <= {"anyio"}


class Start:
    """The state of this process, and of its pytest session, before any test was loaded."""

    def __init__(self, session: pytest.Session) -> None:
        owners = session, session._fixturemanager, session.config._tmp_path_factory  # type: ignore[attr-defined]
        self._attributes = [(vars(owner), _copied(vars(owner))) for owner in owners]
        self._paths = list(sys.path), list(sys.meta_path)
        self._plugins = session.config.pluginmanager
        self._tables = [
            os.open(f"/proc/thread-self/{name}", os.O_RDONLY) for name in ("net/dev", "children")
        ]
        self._descriptors = len(os.listdir("/proc/self/fd"))
        self._fixed = self._unchanging()

    def restore(self, keeper: int) -> bool:
        """False if the tests left anything that cannot be undone."""
        for attributes, before in self._attributes:
            if attributes != before:
                attributes.clear()
                attributes.update(_copied(before))
        sys.path[:], sys.meta_path[:] = self._paths
        random.seed()
        traffic, started = (os.pread(table, 4096, 0) for table in self._tables)
        # A closed connection outlives its process, and the loopback is not made anew.
        is_quiet = traffic.partition(b" lo:")[2].split()[:1] == [b"0"]
        is_alone = started.split() == [b"%d" % keeper]
        is_closed = len(os.listdir("/proc/self/fd")) == self._descriptors
        return is_quiet and is_alone and is_closed and self._unchanging() == self._fixed

    def _unchanging(self) -> object:
        os.umask(umask := os.umask(0o022))
        timers = signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF
        threads = os.stat("/proc/self/task").st_nlink  # It has a subfolder for each.
        return (
            *(umask, os.environ._data.copy(), sys.getrecursionlimit()),  # type: ignore[attr-defined]
            *(threads, list(map(signal.getitimer, timers))),
            self._plugins.get_plugins(),
        )


def _copied(value: Any, depth: int = 3) -> Any:
    if depth and type(value) is dict:
        return {key: _copied(member, depth - 1) for key, member in value.items()}
    return value.copy() if type(value) in (list, set, dict) else value


_TESTS = b"""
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
    module = {"file": "test_warmup.py", "source": base64.b64encode(_TESTS).decode()}
    tester.begin(session, "solution.py", {"test_warmup": module})
    for _ in tester.run_all(tester.select("test_warmup.py", "test", "")):
        pass
    shutil.rmtree(_CASES)
    sys.path[:] = search_path
    sys.meta_path.remove(tester.importer)
    del sys.modules["test_0"]
    importlib.invalidate_caches()
