"""A Python module, read without running it, as units: a function with all that it depends on.

The rest of a file, or of a change to it, is lines that only a person can judge.
"""

import ast
import copy
import re
import symtable
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from importlib.util import decode_source
from typing import Self, TypeVar

from falsetrust.languages import (
    MAX_BYTES,
    MAX_FUNCTIONS,
    MAX_UNIT,
    TOO_LARGE,
    Function,
    Outline,
    Prepared,
    Units,
    Unreadable,
)
from falsetrust.languages.python.prompt import read_prompt
from falsetrust.languages.python.redaction import prepare
from falsetrust.languages.python.statements import Definition, bound_names, inner_scopes, reading
from falsetrust.util.text import counted

Node = TypeVar("Node", bound=ast.AST)
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_ALWAYS = "*"
_MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "update"}

_MOST_LINES_TO_MATCH = 2_000


@dataclass(frozen=True)
class Defined(Function):
    node: Definition
    holder: ast.stmt
    """The module's statement that it is, or is in."""


class Module:
    """`tree` has no comments or docstrings; `lines` are as written."""

    def __init__(self, source: bytes | str) -> None:
        if len(source) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        with reading():
            # Bytes are parsed as bytes, so the tree is the one that an import would run.
            self.tree = ast.parse(source)
            if isinstance(source, bytes):
                # The compiler does this before it looks for an encoding, and `decode_source` after.
                source = decode_source(re.sub(rb"\r\n?", b"\n", source))
            self.lines = re.split(r"\r\n?|\n", source)
            _drop_docstrings(self.tree)
            self.functions = [
                Defined(name, _lines(node), node, holder)
                for holder in self.tree.body
                for name, node in _definitions(holder, "")
            ]
        if len(self.functions) > MAX_FUNCTIONS:
            raise Unreadable(f"It has more than {MAX_FUNCTIONS:,} functions.")

    def outside(self) -> dict[int, str]:
        """The lines that are neither blank nor in a function, by number."""
        inside = {number for function in self.functions for number in function.lines}
        numbered = enumerate(self.lines, 1)
        return {number: line for number, line in numbered if line.strip() and number not in inside}


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _lines(node: Definition) -> range:
    return range(min(part.lineno for part in (node, *node.decorator_list)), last_line(node) + 1)


def blocks(node: ast.AST) -> Iterator[tuple[str, list[ast.AST]]]:
    """The lists of statements, handlers and cases directly in a node, by field."""
    for field in _BLOCKS:
        if isinstance(block := getattr(node, field, None), list) and block:
            yield field, block


def keeping(node: Node, kept: Collection[ast.stmt]) -> Node:
    """A copy of a statement or module with no other functions than `kept`."""
    if isinstance(node, Definition):
        return node
    pruned = copy.copy(node)
    for field, block in blocks(node):
        rest = [keeping(n, kept) for n in block if not isinstance(n, Definition) or n in kept]
        setattr(pruned, field, rest or [ast.Pass()])
    return pruned


def _drop_docstrings(node: ast.AST) -> None:
    """Also every other constant that stands alone as a statement: it does nothing."""
    for field, block in blocks(node):
        rest = [n for n in block if not (isinstance(n, ast.Expr) and _is_inert(n.value))]
        for child in rest:
            _drop_docstrings(child)
        setattr(node, field, rest or ([] if isinstance(node, ast.Module) else [ast.Pass()]))


def _is_inert(value: ast.expr) -> bool:
    pieces = value.values if isinstance(value, ast.JoinedStr) else [value]
    return all(isinstance(piece, ast.Constant) for piece in pieces)


def _definitions(node: ast.AST, prefix: str) -> Iterator[tuple[str, Definition]]:
    if isinstance(node, Definition):
        yield prefix + node.name, node
        return
    inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
    for _, block in blocks(node):
        for child in block:
            yield from _definitions(child, inner)


@dataclass(frozen=True)
class _Part:
    """A function, or a statement of the module without the functions in it."""

    size: int
    reads: set[str]
    """Of the module's names."""
    changes: set[str]
    mentions: set[str]
    """Every name and attribute: any may be a method of the same class."""


class Dependencies:
    """What each function of a module needs of the rest."""

    def __init__(self, module: Module) -> None:
        self._order = {statement: index for index, statement in enumerate(module.tree.body)}
        self._holders: dict[ast.stmt, ast.stmt] = {f.node: f.holder for f in module.functions}
        self._members: dict[ast.stmt, list[Definition]] = defaultdict(list)
        self._named: dict[tuple[ast.stmt, str], list[Definition]] = defaultdict(list)
        for function in module.functions:
            self._members[function.holder].append(function.node)
            # Python calls a special method without naming it.
            name = _ALWAYS if function.node.name.endswith("__") else function.node.name
            self._named[function.holder, name].append(function.node)
        with reading():
            self._parts = {node: _part(node) for node in (*module.tree.body, *self._holders)}
        self._changers: dict[str, list[ast.stmt]] = defaultdict(list)
        for node, part in self._parts.items():
            for name in part.changes:
                self._changers[name].append(node)
        for function in module.functions:
            if "." not in function.name and function.holder is not function.node:
                self._parts[function.holder].changes.add(function.name)
                self._changers[function.name].append(function.holder)

    def unit_of(self, function: Defined) -> str:
        """Its code in one standard layout, with no comments or docstrings."""
        needed = self._needed(function)
        statements = sorted(needed & self._order.keys(), key=self._order.__getitem__)
        kept = needed & self._holders.keys()
        with reading():
            return ast.unparse(ast.Module([keeping(node, kept) for node in statements], []))

    def _needed(self, function: Defined) -> set[ast.stmt]:
        # What rebinds or changes the function's own name decides what its callers get.
        own = self._parts[function.holder].changes | {_ALWAYS}
        rivals = [node for name in own for node in self._changers[name] if node != function.holder]
        waiting = [function.node, *self._whole(rivals)]
        needed: set[ast.stmt] = set()
        resolved: set[str] = set()
        size = 0
        while waiting:
            if (node := waiting.pop()) in needed:
                continue
            needed.add(node)
            part, holder = self._parts[node], self._holders.get(node, node)
            if (size := size + part.size) > MAX_UNIT:
                raise Unreadable(f"With the code that it uses, it is over {MAX_UNIT:,} characters.")
            wanted = part.mentions | {getattr(node, "name", "") if node != holder else _ALWAYS}
            waiting += [holder, *(m for n in wanted for m in self._named.get((holder, n), ()))]
            waiting += self._whole(
                [n for name in part.reads - resolved for n in self._changers[name]]
            )
            resolved |= part.reads
        return needed

    def _whole(self, nodes: list[ast.stmt]) -> list[ast.stmt]:
        """A class that is used goes in with every method, as its base may call any of them."""
        return [part for node in nodes for part in (node, *self._members[node])]


def _part(statement: ast.stmt) -> _Part:
    node = keeping(statement, ())
    text = ast.unparse(node)
    top = symtable.symtable(text, "", "exec")
    reads = {symbol.get_name() for symbol in top.get_symbols() if symbol.is_referenced()}
    changes = bound_names(top)
    for scope in inner_scopes(top):
        for symbol in scope.get_symbols():
            # A class body reads the module's name until it has bound its own.
            if symbol.is_global() or (isinstance(scope, symtable.Class) and symbol.is_referenced()):
                reads.add(symbol.get_name())
            if symbol.is_declared_global() and symbol.is_assigned():
                changes.add(symbol.get_name())
    if not isinstance(node, Definition):
        changes |= set(_changed_in_place(node, any_call=True))
    else:
        # Not any call, or `log.info()` would put every function in every other's unit.
        changes |= reads.intersection(_changed_in_place(node, any_call=False))
        if node.col_offset:  # A method's name is not the module's.
            changes.discard(node.name)
    mentions = {getattr(n, "attr", None) or getattr(n, "id", "") for n in ast.walk(node)}
    return _Part(len(text), reads, changes, mentions)


def _changed_in_place(node: ast.AST, *, any_call: bool) -> Iterator[str]:
    """`app` for `app.debug = True`, `app.config["a"] = 1` and `app.run()`."""
    targets: list[ast.expr] = []
    if isinstance(node, ast.Assign | ast.Delete):
        targets = [part for target in node.targets for part in getattr(target, "elts", [target])]
    elif isinstance(node, ast.AugAssign | ast.AnnAssign):
        targets = [node.target]
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        called = node.value.func
        if isinstance(called, ast.Attribute) and (any_call or called.attr in _MUTATORS):
            targets = [called]
        if getattr(called, "id", "") in ("setattr", "delattr"):
            targets = node.value.args[:1]
    elif isinstance(node, ast.ImportFrom | ast.Import):
        yield from (alias.name for alias in node.names if alias.name == _ALWAYS)
    for target in targets:
        root = target
        while isinstance(root, ast.Attribute | ast.Subscript):
            root = root.value
        if isinstance(root, ast.Name) and (root is not target or isinstance(node, ast.Expr)):
            yield root.id
    for _, block in blocks(node):
        for child in block:
            yield from _changed_in_place(child, any_call=any_call)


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
