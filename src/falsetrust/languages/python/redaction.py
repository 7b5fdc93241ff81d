"""The two views of a Python unit: as written, and with its strings and names redacted."""

import ast
from collections.abc import Iterator

from falsetrust.languages import Prepared
from falsetrust.languages.python.statements import Definition, reading
from falsetrust.languages.redaction import addressing, is_wordy, may_claim, redacted_value


def prepare(unit: str) -> Prepared:
    with reading():
        tree = ast.parse(unit)
        objection = _objection(tree)
        written = ast.unparse(tree)
        _redact(tree)
        return Prepared(tuple(dict.fromkeys([written, ast.unparse(tree)])), objection)


def _objection(tree: ast.Module) -> str | None:
    nodes = list(ast.walk(tree))
    names = dict.fromkeys(name for node in nodes for _, held in _names(node) for name in held)
    # Strings are joined, so that a sentence is found when it is split among them.
    strings = " ".join(text for node in nodes if (text := _text(node)))
    if objection := addressing((strings, *names)):
        return objection
    if "__doc__" in names:
        return "It reads a docstring, and the model is shown none."
    return None


def _redact(tree: ast.Module) -> None:
    nodes = list(ast.walk(tree))
    own = {name for node in nodes if (name := _bound(node))}
    aliases: dict[str, str] = {}

    def redacted(name: str) -> str:
        # `yaml.safe_load` says what a library does; the author's own `safe_query` is a claim.
        if is_wordy(name) or (name in own and may_claim(name)):
            return aliases.setdefault(name, f"name_{len(aliases) + 1}")
        return name

    for node in nodes:
        for field, held in _names(node):
            renamed = [".".join(map(redacted, name.split("."))) for name in held]
            setattr(node, field, renamed if isinstance(getattr(node, field), list) else renamed[0])
        if isinstance(node, ast.Constant) and (text := _text(node)):
            quiet = redacted_value(text)
            node.value = quiet if isinstance(node.value, str) else quiet.encode("latin-1")


def _text(node: ast.AST) -> str | None:
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return value if isinstance(value, str) else None


def _names(node: ast.AST) -> Iterator[tuple[str, list[str]]]:
    """Each field that holds identifiers, with them."""
    for field, value in () if isinstance(node, ast.Constant) else ast.iter_fields(node):
        held = value if isinstance(value, list) else [value]
        if held and isinstance(held[0], str):
            yield field, held


def _bound(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.Attribute(_, name, ast.Store()) | ast.arg(name):
            return name
        case ast.alias(_, alias) | ast.ExceptHandler(_, alias) | ast.MatchAs(_, alias):
            return alias
    return node.name if isinstance(node, Definition | ast.ClassDef) else None
