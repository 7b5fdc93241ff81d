"""Call plain test functions for a task's next sample, as pytest did for its first.

For a small test, pytest's collection and hooks cost several times as much as the test itself.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, MappingView, Sequence
from contextlib import suppress
from itertools import groupby, product
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

import pytest

from .classifying import weaknesses_of

_FIXTURES = {"tmp_path", "monkeypatch", "cpu_limit"}
_BEHIND_TMP_PATH = {"tmp_path_factory", "request"}
_SCALARS = {str, bytes, int, float, bool, range, type(None)}
_Row = type(pytest.param())


class Call(NamedTuple):
    """Stands in for pytest's item."""

    name: str
    function: Callable[..., object]
    arguments: dict[str, object]
    fixtures: list[str]
    weaknesses: list[int]


def weaknesses(test: pytest.Item | Call) -> list[int]:
    return test.weaknesses if isinstance(test, Call) else weaknesses_of(test)


class Recording:
    """What pytest selected from a module. It holds for each import that has the same outline."""

    def __init__(self, module: ModuleType, items: Sequence[Any], selected: Sequence[Any]) -> None:
        """Raises an Exception unless a plain call would run each of the module's `items`."""
        self._outline = _outline_of_module(module)
        steps = {}
        for key, group in groupby(items, lambda item: item.originalname):
            cases = _cases(function := vars(module)[key])
            for place, item in enumerate(group):
                given, case = (
                    item.callspec.params if hasattr(item, "callspec") else {},
                    cases[place],
                )
                fixtures = [name for name in item._fixtureinfo.argnames if name not in given]
                same = case.keys() == given.keys() and all(case[it] is given[it] for it in case)
                if not (same and _is_plain(item, function, fixtures, given)):
                    raise ValueError(item.name)
                steps[item] = item.name, key, place, fixtures, weaknesses_of(item)
        self._steps = [steps[item] for item in selected]

    def calls(self, module: ModuleType) -> list[Call] | None:
        """With this import's functions and values. None if pytest might collect other tests."""
        with suppress(Exception):
            if _outline_of_module(module) == self._outline:
                members = vars(module)
                cases = {key: _cases(members[key]) for key in {step[1] for step in self._steps}}
                return [
                    Call(name, members[key], cases[key][place], fixtures, weaknesses)
                    for name, key, place, fixtures, weaknesses in self._steps
                ]
        return None


def _is_plain(item: Any, function: Any, fixtures: list[str], given: dict[str, object]) -> bool:
    definitions = item._fixtureinfo.name2fixturedefs
    return (
        type(item) is pytest.Function
        and item.obj is function
        and not (inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function))
        and all(
            mark.name in ("parametrize", "cwe") and mark.kwargs.keys() <= {"ids"}
            for mark in item.iter_markers()
        )
        and _FIXTURES.issuperset(fixtures)
        and {*fixtures, *given, *_BEHIND_TMP_PATH}.issuperset(item.fixturenames)
        # A second definition would be the task's own.
        and all(len(found) == 1 for found in definitions.values())
    )


def _cases(function: object) -> list[dict[str, object]]:
    """The arguments of each parametrised case, in pytest's order."""
    tables = []
    for mark in vars(function).get("pytestmark", ()):
        if mark.name == "parametrize":
            names, rows = mark.args
            if isinstance(names, str):
                names = names.replace(",", " ").split()
                rows = [r if isinstance(r, _Row) or len(names) > 1 else [r] for r in rows]
            tables.append([(names, r.values if isinstance(r, _Row) else r) for r in rows])
    return [
        {name: row[place] for names, row in rows for place, name in enumerate(names)}
        for rows in product(*tables)
    ]


def _outline_of_module(module: ModuleType) -> object:
    """All that collection goes by. A test's own hook has no outline."""
    outline: list[object] = []
    for name, value in vars(module).items():
        if name.startswith("pytest_"):
            raise ValueError(name)
        is_collected = name.startswith(("test", "Test", "pytestmark", "__test__"))
        outline += name, _outline(value) if is_collected else type(value)
    return outline


def _outline(value: Any) -> object:
    kind = type(value)
    if kind in _SCALARS:
        return kind, value
    if kind is FunctionType:
        return value.__code__, value.__name__, _outline(vars(value))
    if kind is type or kind is BuiltinFunctionType:
        return kind, value.__name__
    if kind is pytest.Mark or kind is pytest.MarkDecorator:
        return value.name, _outline(value.args), _outline(value.kwargs)
    if kind is dict:
        return [(_outline(key), _outline(member)) for key, member in value.items()]
    if issubclass(kind, (list, tuple, set, frozenset, MappingView)):
        return kind.__name__, list(map(_outline, value))
    raise TypeError(kind)
