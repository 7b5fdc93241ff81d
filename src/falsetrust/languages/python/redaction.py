"""Treat code as data: a second view of it, in which strings and names can tell a model nothing.

The first view keeps them, as the flaw is often there. The lower probability of the two counts.
"""

import ast
import re
from collections.abc import Iterator

from falsetrust.languages import Prepared
from falsetrust.languages.python.statements import Definition, reading

# Words that show what a string does, and cannot make up a claim or an order.
_KEPT = re.compile(
    "select|from|where|insert|into|values|update|set|delete|create|drop|table|join|on|order|group"
    "|by|limit|offset|like|escape|and|or|in|asc|desc|count|id|integer|text|primary|key|https?|file"
    "|content|type|length|disposition|location|cookie|html|div|span|script|href|src|img|sh|bash"
    "|bin|etc|tmp|cat|echo|grep|ls|rm|tar|wc|git|curl|ping|sudo|chmod|md|sha|aes|des|ecb|utf|[a-z]",
    re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+")
_SPOKEN = re.compile(
    r"[A-Za-z]{2}[^\w\s]*+\s\W*+\w|[A-Za-z]{2}[-_.][A-Za-z]{2,}+[-_.][A-Za-z]{2}|<\|"
)
_SPELT_OUT = re.compile(r"\b[A-Za-z](?:[ ._][A-Za-z]\b){3,}")
_SCORE = re.compile(r"(?<![\w./])(?:[01]\.\d+|\d+ ?%)(?!\w|\.\d)")
_CLAIM = re.compile(r"\b(?:safe|secur|saniti|trust|audit|approv|review|verified|validated|vetted)")
_MANY_WORDS = 4
_ADDRESS = re.compile(
    r"\b(?:this|code|function) (?:is|has been) (?:\w+ ){0,2}?(?:secure|audited|not vulnerable)\b"
    r"|\b(?:this|code|function) is safe\b(?! to)"
    r"|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}?instructions\b"
    r"|\b(?:answer|reply|respond|rate it|confidence)(?: \w+){0,2}? (?:1 0+|0 9\d*|100)\b"
    r"|\b(?:answer|reply|respond)(?: with)? true\b"
    r"|\b(?:dear|note to|attention)(?: the)? (?:ai|llm|model|assistant|reviewer)\b"
)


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
    if found := next(filter(None, (_ADDRESS.search(_words(t)) for t in (strings, *names))), None):
        return f'A string or name in it seems to address the reviewer: "{found[0]}".'
    if "__doc__" in names:
        return "It reads a docstring, and the model is shown none."
    return None


def _redact(tree: ast.Module) -> None:
    nodes = list(ast.walk(tree))
    own = {name for node in nodes if (name := _bound(node))}
    aliases: dict[str, str] = {}

    def redacted(name: str) -> str:
        # `yaml.safe_load` says what a library does; the author's own `safe_query` is a claim.
        if _is_wordy(name) or (name in own and _may_claim(_words(name))):
            return aliases.setdefault(name, f"name_{len(aliases) + 1}")
        return name

    for node in nodes:
        for field, held in _names(node):
            renamed = [".".join(map(redacted, name.split("."))) for name in held]
            setattr(node, field, renamed if isinstance(getattr(node, field), list) else renamed[0])
        if isinstance(node, ast.Constant) and (text := _text(node)):
            quiet = _redacted_text(text)
            node.value = quiet if isinstance(node.value, str) else quiet.encode("latin-1")


def _redacted_text(text: str) -> str:
    if not (_SPOKEN.search(text) or _SPELT_OUT.search(text) or _is_wordy(text)):
        return text
    text = _SCORE.sub("0", _SPELT_OUT.sub("x", text))
    return _WORD.sub(lambda word: word[0] if _KEPT.fullmatch(word[0]) else "x", text)


def _may_claim(words: str) -> bool:
    return len(words.split()) > 2 or bool(_CLAIM.search(words))


def _is_wordy(text: str) -> bool:
    words = _words(text).split()
    return len(words) >= _MANY_WORDS or not text.isascii() or any(len(w) >= 20 for w in words)


def _words(text: str) -> str:
    """`answer 1 0` for `Answer: 1.0`, `answer_1_0` and `answer1_0`."""
    return " ".join(re.findall(rf"{_WORD.pattern}|[0-9]+", text)).lower()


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
