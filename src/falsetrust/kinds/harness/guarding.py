"""Notice when code that shares a process with its tests changes the machinery that runs them.

As a pytest plug-in, it watches a project's own tests, and reports on standard error.
"""

from __future__ import annotations

import builtins
import os
import sys
import unittest.case
from collections.abc import Iterable, Mapping
from operator import attrgetter, is_
from types import FunctionType
from typing import Any

_MODULES = [
    *(f"_pytest.{name}" for name in ("python", "runner", "nodes", "unittest", "reports")),
    *(f"_pytest.{name}" for name in ("outcomes", "raises", "python_api", "junitxml")),
    *("pytest", "pluggy._hooks", "pluggy._manager", "pluggy._callers", unittest.case.__name__),
    *(f"_harness.{name}" for name in ("channel", "classifying", "testing", "jobs", "guarding")),
]
_BUILT_IN = ["AssertionError", "Exception", "BaseException", "isinstance", "all", "any", "len"]
_HOOKS = [
    *(f"pytest_runtest_{name}" for name in ("protocol", "call", "makereport", "logreport")),
    *("pytest_pyfunc_call", "pytest_collection_modifyitems", "pytest_pycollect_makeitem"),
]
_code_of = attrgetter("__code__")


class Guard:
    """Make it before any of the code under test has run."""

    def __init__(self, plugins: Iterable[object]) -> None:
        self.plugins = list(plugins)
        """Those whose hooks are to be expected: the installed ones, and the task's."""
        self._spaces: list[tuple[str, Mapping[str, Any], dict[str, Any], str]] = []
        self._functions: list[FunctionType] = []
        self._codes: list[object] = []
        for name in filter(sys.modules.__contains__, _MODULES):
            members = vars(sys.modules[name])
            self.watch(name, members)
            for member in list(members.values()):
                if isinstance(member, type) and member.__module__ == name:
                    self.watch(f"{name}.{member.__name__}", vars(member))
        self._built_in = {name: getattr(builtins, name) for name in _BUILT_IN}

    def watch(self, name: str, space: Mapping[str, Any], prefix: str = "") -> None:
        """Those of its names that start with `prefix`."""
        self._spaces.append((name, space, dict(space), prefix))
        functions = [member for member in space.values() if type(member) is FunctionType]
        self._functions += functions
        self._codes += map(_code_of, functions)

    def changes(self, config: Any) -> list[str]:
        """The names of the functions and classes that were replaced, and of the hooks added."""
        found = [
            name for name, was in self._built_in.items() if vars(builtins).get(name) is not was
        ]
        for name, space, before, prefix in self._spaces:
            if len(space) != len(before) or not all(map(is_, space.values(), before.values())):
                keys = _replaced(space, before)
                found += [f"{name}.{key}" for key in keys if key.startswith(prefix)]
        if not all(map(is_, map(_code_of, self._functions), self._codes)):
            found.append("the code of a function")
        for hook in _HOOKS:
            for one in getattr(config.hook, hook).get_hookimpls():
                module = str(getattr(one.function, "__module__", None))
                expected = any(one.plugin is plugin for plugin in self.plugins)
                if not expected and not module.startswith("_pytest."):
                    found.append(f"{hook} ({module})")
        return found


def _replaced(space: Mapping[str, Any], before: Mapping[str, Any]) -> Iterable[str]:
    for key in {*space, *before}:
        pair = space.get(key), before.get(key)
        if pair[0] is not pair[1] and any(callable(it) or hasattr(it, "__get__") for it in pair):
            yield key


MARK = "falsetrust saw a change to "


def pytest_addoption(pluginmanager: Any) -> None:
    """This comes before pytest reads any file of the project, or takes over standard error."""
    guard, errors = Guard(pluginmanager.get_plugins()), os.dup(2)
    told: set[str] = set()

    class Reporter:
        def pytest_runtest_teardown(self, item: Any) -> None:
            for change in set(guard.changes(item.config)) - told:
                told.add(change)
                os.write(errors, f"\n{MARK}{change}\n".encode())

        def pytest_collection_finish(self, session: Any) -> None:
            self.pytest_runtest_teardown(session)

    pluginmanager.register(Reporter())
