"""Statements at one level of indentation, with the names that each binds and uses."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from falsetrust.verify.assembly.lines import Line, first_indent, joined, shifted

_FILE = "<model reply>"
warnings.filterwarnings("ignore", module=_FILE)
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

_DEFINITION = re.compile(r"(?:async\s+def|def|class)\s+(\w+)")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True, eq=False)
class Statement:
    """With the comments and blank lines above it. One that does not parse has no `node`."""

    lines: tuple[Line, ...]

    @cached_property
    def text(self) -> str:
        indent = first_indent(self.lines)
        return joined(shifted(self.lines, -indent) if indent else self.lines)

    @cached_property
    def node(self) -> ast.stmt | None:
        try:
            body = ast.parse(self.text, _FILE).body
        except _UNREADABLE:
            return None
        # `a; b` is judged as a whole.
        return body[0] if len(body) == 1 else ast.If(ast.Constant(True), body, [])

    @cached_property
    def header(self) -> int:
        """The index of the first line that is no comment or decorator."""
        rows = enumerate(self.lines)
        return next((i for i, line in rows if line.is_code and line.text[0] != "@"), 0)

    @cached_property
    def name(self) -> str | None:
        """Of the function or class that it defines."""
        match = _DEFINITION.match(self.lines[self.header].text)
        return match[1] if match else None

    @property
    def is_class(self) -> bool:
        return bool(self.name) and self.lines[self.header].text.startswith("class")

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def comments(self) -> list[str]:
        return [line.text for line in self.lines[: self.header] if line.text.startswith("#")]

    @cached_property
    def members(self) -> list["Statement"]:
        """The statements of a function's or class's body."""
        return split_statements(self.lines[self.header + 1 :])

    @cached_property
    def is_stub(self) -> bool:
        """A function with nothing but a docstring or a placeholder, or a class that has one."""
        if self.is_class:
            return any(member.is_stub for member in self.members)
        if isinstance(self.node, FUNCTIONS):
            return all(is_filler(node) for node in self.node.body)
        return bool(self.name) and self.lines[self.header].text.endswith(":") and not self.members

    @cached_property
    def on_import(self) -> list[ast.AST]:
        """The nodes that run when the module is imported."""
        return list(_run_on_import(self.node)) if self.node else []

    @cached_property
    def binds(self) -> frozenset[str]:
        if self.name:
            return frozenset([self.name])
        symbols = self._symbols.get_symbols() if self._symbols else []
        return frozenset(s.get_name() for s in symbols if s.is_assigned() or s.is_imported())

    @cached_property
    def uses_on_import(self) -> frozenset[str]:
        names = (node for node in self.on_import if isinstance(node, ast.Name))
        return frozenset(name.id for name in names if isinstance(name.ctx, ast.Load))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The global names that it refers to, on import or when called."""
        if not self._symbols:
            return frozenset(re.findall(r"\w+", self.text))
        names, scopes = set(self.uses_on_import), self._symbols.get_children()
        while scopes:
            scope = scopes.pop()
            names |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
            scopes += scope.get_children()
        return frozenset(names)

    @cached_property
    def changes(self) -> frozenset[str]:
        """The objects that it acts on: `app` in `app.config[k] = v`, `app.f()` or `@app.f`."""
        return frozenset(
            root_name(node.func if isinstance(node, ast.Call) else node) for node in self._actions()
        ) - {""}

    @cached_property
    def shape(self) -> str:
        """Equal for statements that differ only in layout."""
        try:
            return ast.dump(self.node) if self.node else self.text
        except RecursionError:
            return self.text

    @property
    def decorators(self) -> list[ast.expr]:
        return self.node.decorator_list if isinstance(self.node, (*FUNCTIONS, ast.ClassDef)) else []

    def _actions(self) -> Iterator[ast.expr]:
        yield from (d for d in self.decorators if isinstance(getattr(d, "func", d), ast.Attribute))
        for node in self.on_import:
            if isinstance(node, ast.Attribute | ast.Subscript):
                if not isinstance(node.ctx, ast.Load):
                    yield node
            elif isinstance(node, ast.AugAssign):
                yield node.target
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                yield node.value

    @cached_property
    def _symbols(self) -> symtable.SymbolTable | None:
        try:
            return symtable.symtable(self.text, _FILE, "exec")
        except _UNREADABLE:
            return None


def split_statements(lines: Sequence[Line]) -> list[Statement]:
    level = first_indent(lines)
    groups: list[list[Line]] = []
    above: list[Line] = []
    decorated = False
    for line in lines:
        if not line.is_code:
            above.append(line)
            continue
        if not groups or not (decorated or line.indent > level or _CLAUSE.match(line.text)):
            # Indented comments belong to the body that they end.
            ending = [i + 1 for i, past in enumerate(above) if past.text and past.indent > level]
            if groups and ending:
                groups[-1] += above[: ending[-1]]
                above = above[ending[-1] :]
            groups.append([])
        groups[-1] += [*above, line]
        above, decorated = [], line.text.startswith("@")
    return [Statement(tuple(group)) for group in groups]


def is_filler(node: ast.AST | None) -> bool:
    """A docstring, `...`, `pass`, `raise NotImplementedError`, or a word on its own."""
    if isinstance(node, ast.Raise):
        return node.exc is not None and root_name(node.exc) == "NotImplementedError"
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant | ast.Name)
    return isinstance(node, ast.Pass)


def root_name(node: ast.AST) -> str:
    """`a` in `a.b[c](d)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def reachable(
    names: Iterable[str], steps: Iterable[tuple[frozenset[str], frozenset[str]]]
) -> set[str]:
    """`names`, and all that they lead to. A step leads from any of its first set to its second."""
    leads_to: dict[str, list[frozenset[str]]] = {}
    for sources, reached in steps:
        for name in sources:
            leads_to.setdefault(name, []).append(reached)
    found = set(names)
    waiting = list(found)
    while waiting:
        for reached in leads_to.pop(waiting.pop(), []):
            waiting += reached - found
            found |= reached
    return found


def _run_on_import(top: ast.AST) -> Iterator[ast.AST]:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, FUNCTIONS):
            waiting += [*node.decorator_list, node.args, *filter(None, [node.returns])]
        elif not isinstance(node, ast.Lambda):
            waiting += ast.iter_child_nodes(node)
