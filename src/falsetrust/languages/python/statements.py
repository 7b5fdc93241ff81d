"""Split text that may be broken into lines and statements, with the names that each has."""

import ast
import keyword
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from falsetrust.languages import Unreadable

_PIECE = re.compile(
    r"""
      \\. | \#[^\n]*+
    | \"\"\"(?:[^\\]|\\.)*?(?:\"\"\"|\\?\Z) | '''(?:[^\\]|\\.)*?(?:'''|\\?\Z)
    | "(?>[^"\\\n]|\\.)*+"? | '(?>[^'\\\n]|\\.)*+'?
    | [()\[\]{}\n]
    """,
    re.VERBOSE | re.DOTALL,
)
_CODE_WORDS = "|".join([*keyword.kwlist, "print", "exec", "match", "case", "type"])
_PROSE = re.compile(
    rf"""
      (?!(?:{_CODE_WORDS})\b)[^\W\d][\w'\u2019-]*+
      (?: ,?[ ]++(?!(?:if|and|or|in|is|not)\b[^\n]*[()=])(?![\w ,]++=)(?:[\w`*]|[(][a-z]++[ ]\w)
        | [.!?](?:[ ]|$) | :(?![^\n]*=) )
    | \*\* | [-*+>$][ ] | >>> | ` | \d++[.)][ ] | [-=_*]{{3}} | </?\w++> | \[/?[A-Z]++\]
    | [^\x00-\x7f\w] | [^\x00-\x7f][^\n=(]*+$ | \([A-Za-z]++:?[ ][A-Za-z]++[ ][^\n]*\)\.?$
    """,
    re.VERBOSE,
)

_FILE = "<model reply>"
warnings.filterwarnings("ignore", module=_FILE)
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

_DEFINITION = re.compile(r"(?:async\s+def|def|class)\s+(\w+)")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Line:
    """A statement's first line with its continuations, a comment, or a blank line."""

    margin: str
    text: str

    @property
    def indent(self) -> int:
        return len(self.margin.expandtabs(4))

    @property
    def is_code(self) -> bool:
        return bool(self.text) and not self.text.startswith("#")


def find_runs(text: str, *, prose: bool = True) -> list[tuple[Line, ...]]:
    """The stretches of lines with no prose between them."""
    runs, lines, position = [], list[Line](), 0
    while position < len(text):
        end = _end_of_row(text, position)
        row = text[position:end]
        margin = row[: len(row) - len(row.lstrip())]
        # Prose may be indented only where no code has begun: elsewhere it is a mistake in code.
        if prose and not (margin and lines) and _PROSE.match(row.strip()):
            runs.append(tuple(lines))
            lines = []
        else:
            end = _end_of_statement(text, position)
            if lines or row.strip():
                lines.append(Line(margin, text[position + len(margin) : end].rstrip()))
        position = end + 1
    runs.append(tuple(lines))
    return [run for run in runs if any(line.is_code for line in run)]


def shifted(lines: Iterable[Line], by: int) -> list[Line]:
    """Move lines sideways. Continuations stay as they are, so no string is changed."""
    return [replace(line, margin=" " * max(0, line.indent + by)) for line in lines]


def first_indent(lines: Iterable[Line]) -> int:
    return next((line.indent for line in lines if line.is_code), 0)


def joined(lines: Sequence[Line]) -> str:
    return "".join(f"{line.margin}{line.text}\n" if line.text else "\n" for line in lines)


def _end_of_row(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _end_of_statement(text: str, position: int) -> int:
    depth = 0
    for piece in _PIECE.finditer(text, position):
        if piece[0] == "\n" and depth <= 0:
            return piece.start()
        depth += (piece[0] in ("(", "[", "{")) - (piece[0] in (")", "]", "}"))
    return len(text)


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
        if isinstance(self.node, Definition):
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
        return frozenset(bound_names(self._symbols) if self._symbols else ())

    @cached_property
    def uses_on_import(self) -> frozenset[str]:
        names = (node for node in self.on_import if isinstance(node, ast.Name))
        return frozenset(name.id for name in names if isinstance(name.ctx, ast.Load))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The global names that it refers to, on import or when called."""
        if not self._symbols:
            return frozenset(re.findall(r"\w+", self.text))
        symbols = (s for scope in inner_scopes(self._symbols) for s in scope.get_symbols())
        return self.uses_on_import.union(s.get_name() for s in symbols if s.is_global())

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
        return self.node.decorator_list if isinstance(self.node, Definition | ast.ClassDef) else []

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


@contextmanager
def reading() -> Iterator[None]:
    """Turn every way in which `ast` can fail on a stranger's code into Unreadable."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SyntaxError as error:
        place = f" (line {error.lineno})" if error.lineno else ""
        raise Unreadable(f"It cannot be parsed as Python: {error.msg}{place}.") from None
    except (ValueError, LookupError) as error:
        raise Unreadable(f"It cannot be parsed as Python: {error}.") from None
    except (RecursionError, MemoryError):
        raise Unreadable("It is nested too deeply to be parsed.") from None


def bound_names(scope: symtable.SymbolTable) -> set[str]:
    return {s.get_name() for s in scope.get_symbols() if s.is_assigned() or s.is_imported()}


def inner_scopes(top: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    waiting = top.get_children()
    while waiting:
        yield (scope := waiting.pop())
        waiting += scope.get_children()


def _run_on_import(top: ast.AST) -> Iterator[ast.AST]:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, Definition):
            waiting += [*node.decorator_list, node.args, *filter(None, [node.returns])]
        elif not isinstance(node, ast.Lambda):
            waiting += ast.iter_child_nodes(node)
