"""Split a Python file, or a change to it, into units and lines that only a person can judge."""

import ast
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import Self

from falsetrust.languages import Function, Outline, Prepared, Units, Unreadable
from falsetrust.languages.python.prompt import read_prompt
from falsetrust.languages.python.redaction import prepare
from falsetrust.languages.python.statements import Definition
from falsetrust.languages.python.units import (
    Defined,
    Dependencies,
    Module,
    keeping,
    last_line,
    reading,
)
from falsetrust.util.text import counted

_MOST_LINES_TO_MATCH = 2_000


class PythonUnits(Units):
    version = 2

    def read(self, source: bytes | str) -> Outline:
        return _Outline(Module(source))


class _Outline(Outline):
    def __init__(self, module: Module) -> None:
        self.module, self._dependencies = module, Dependencies(module)
        # A name may be defined twice, and then it matters which comes last.
        seen = Counter[str]()
        self.functions: dict[tuple[str, int], Defined] = {}
        for function in module.functions:
            seen[function.name] += 1
            self.functions[function.name, seen[function.name]] = function

    def changed(self, old: Self | None) -> list[Defined]:
        return [
            function
            for key, function in self.functions.items()
            if not (old and key in old.functions and old._state(key) == self._state(key))
        ]

    def outside(self, old: Self | None) -> list[tuple[int, int, str]]:
        with reading():
            return list(_changes_outside(old, self) if old else _statements_outside(self.module))

    def asked(self, prompt: str) -> list[Defined]:
        targets = read_prompt(prompt).target_names
        return [f for f in self.module.functions if not targets or f.name.split(".")[0] in targets]

    def prepared(self, function: Function) -> Prepared:
        assert isinstance(function, Defined)
        return prepare(self._dependencies.unit_of(function))

    def _state(self, key: tuple[str, int]) -> object:
        """A function has changed if its lines have, or any code that it depends on."""
        function = self.functions[key]
        lines = self.module.lines[function.lines[0] - 1 : function.lines[-1]]
        try:
            return lines, self._dependencies.unit_of(function)
        except Unreadable:
            # What it depends on is too much to follow, so any change to the module's code counts.
            return lines, self._code

    @cached_property
    def _code(self) -> str:
        with reading():
            return ast.dump(self.module.tree)


def _statements_outside(module: Module) -> Iterator[tuple[int, int, str]]:
    """In a whole file: the runs of statements that do more than import and define."""
    runs: list[list[int]] = []
    adjoining = False
    for statement in _loose(module.tree.body):
        if statement and adjoining:
            runs[-1][1] = last_line(statement)
        elif statement:
            runs.append([statement.lineno, last_line(statement)])
        adjoining = statement is not None
    for first, last in runs:
        yield first, last, "This code is outside any function."


def _loose(body: list[ast.stmt]) -> Iterator[ast.stmt | None]:
    """Each such statement, and None for each function between them."""
    for statement in body:
        if isinstance(statement, Definition):
            yield None
        elif isinstance(statement, ast.ClassDef) and _is_judged_or_bare(statement):
            yield from _loose(statement.body)
        elif not isinstance(statement, ast.Import | ast.ImportFrom | ast.Pass):
            yield statement


def _is_judged_or_bare(node: ast.ClassDef) -> bool:
    """A class's header is shown with each of its methods."""
    is_bare = not node.decorator_list and not node.keywords
    has_methods = any(isinstance(member, Definition) for member in node.body)
    return has_methods or (is_bare and all(isinstance(base, ast.Name) for base in node.bases))


def _changes_outside(old: _Outline, new: _Outline) -> Iterator[tuple[int, int, str]]:
    edits = list(_edited_lines(old.module, new.module))
    yield from edits
    if not edits and _frame(old.module) != _frame(new.module):
        yield 1, 1, "The code outside the functions changed."
    for key, before in old.functions.items():
        if (after := new.functions.get(key)) is None:
            line = min(before.lines[0], max(len(new.module.lines) - 1, 1))
            yield line, line, f"The function {before.name} was deleted or renamed."
        elif _decorators(before) != _decorators(after):
            yield after.lines[0], after.node.lineno, f"The decorators of {after.name} changed."


def _edited_lines(old: Module, new: Module) -> Iterator[tuple[int, int, str]]:
    before, after = list(old.outside().values()), new.outside()
    numbers, lines = list(after), list(after.values())
    if before == lines:
        return
    if min(len(before), len(lines)) > _MOST_LINES_TO_MATCH:  # Matching takes quadratic time.
        yield numbers[0], numbers[-1], "Some of these lines changed, outside any function."
        return
    for edit, start, end, first, last in SequenceMatcher(None, before, lines).get_opcodes():
        if edit == "delete":
            line = numbers[min(first, len(numbers) - 1)] if numbers else 1
            yield line, line, f"{counted(end - start, 'line')} outside any function went from here."
        elif edit != "equal":
            yield numbers[first], numbers[last - 1], "This changed outside any function."


def _frame(module: Module) -> list[str]:
    """All but the functions. It shows what lines cannot, such as a blank one in a string."""
    return [ast.dump(keeping(n, ())) for n in module.tree.body if not isinstance(n, Definition)]


def _decorators(function: Defined) -> list[str]:
    return [ast.dump(decorator) for decorator in function.node.decorator_list]
