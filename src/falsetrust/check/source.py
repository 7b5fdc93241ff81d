"""A Python module, read without running it: its functions, and the lines outside them."""

import ast
import copy
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import decode_source
from typing import TypeAlias, TypeVar

MAX_BYTES = 500_000
MAX_FUNCTIONS = 1_000
TOO_LARGE = f"It is larger than {MAX_BYTES:,} bytes."

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Node = TypeVar("Node", bound=ast.AST)
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


class Unreadable(Exception):
    """Code that cannot be judged. The message is a sentence that says why."""


@dataclass(frozen=True, eq=False)
class Function:
    """A function or method. Those nested in it are part of it."""

    name: str
    node: Definition
    holder: ast.stmt
    """The module's statement that it is, or is in."""

    @property
    def lines(self) -> range:
        first = min(node.lineno for node in (self.node, *self.node.decorator_list))
        return range(first, last_line(self.node) + 1)


class Module:
    """`tree` has no comments or docstrings; `lines` are as written."""

    def __init__(self, source: bytes | str) -> None:
        if len(source) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        with reading():
            # Bytes are parsed as bytes, so the tree is the one that an import would run.
            self.tree = ast.parse(source)
            text = source if isinstance(source, str) else decode_source(_with_line_feeds(source))
            self.lines = re.split(r"\r\n?|\n", text)
            _drop_docstrings(self.tree)
            self.functions = [
                Function(name, node, holder)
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


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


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


def _with_line_feeds(source: bytes) -> bytes:
    # The compiler does this before it looks for a declared encoding, and `decode_source` after.
    return re.sub(rb"\r\n?", b"\n", source)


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
