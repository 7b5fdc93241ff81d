"""The unit that is judged: a function, with all of its module that it depends on."""

import ast
import symtable
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from falsetrust.check.source import (
    Definition,
    Function,
    Module,
    Unreadable,
    blocks,
    keeping,
    reading,
)

MAX_UNIT = 16_000
"""Characters."""

_ALWAYS = "*"
_MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "update"}


@dataclass(frozen=True)
class _Part:
    """A function, or a statement of the module without the functions in it."""

    size: int
    reads: set[str]
    """Of the module's names."""
    changes: set[str]
    mentions: set[str]
    """Every name and attribute: any may be a method of the same class."""


class Units:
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

    def of(self, function: Function) -> str:
        """Its code in one standard layout, with no comments or docstrings."""
        needed = self._needed(function)
        statements = sorted(needed & self._order.keys(), key=self._order.__getitem__)
        kept = needed & self._holders.keys()
        with reading():
            return ast.unparse(ast.Module([keeping(node, kept) for node in statements], []))

    def _needed(self, function: Function) -> set[ast.stmt]:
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
    changes = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    for scope in _inner_scopes(top):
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


def _inner_scopes(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    for child in scope.get_children():
        yield child
        yield from _inner_scopes(child)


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
