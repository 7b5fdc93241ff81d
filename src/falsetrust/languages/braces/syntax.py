"""Read code with tree-sitter, as a file's top-level parts.

The parts cover the whole text, so code that a grammar cannot read is never lost.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from falsetrust.languages.parsing import parse

if TYPE_CHECKING:
    from tree_sitter import Node


class Role(Enum):
    PACKAGE = auto()
    IMPORT = auto()
    FUNCTION = auto()
    DEFINITION = auto()
    """A type or a macro."""
    PROTOTYPE = auto()
    VARIABLE = auto()
    GROUP = auto()
    """Declarations that stay together, as under `#ifdef`."""
    STATEMENT = auto()


@dataclass(frozen=True, eq=False)
class Grammar:
    """What assembly must know of a language's tree-sitter grammar."""

    module: str
    """As `parsing.grammar_of` takes it."""
    roles: Mapping[Role, str]
    """The node types of each role. Any other is a statement."""
    overloads: bool = False
    """Functions may share a name."""
    owner: str = ""
    """The node type that holds the functions, where the file does not."""
    strict_imports: bool = False
    """An unused import is an error."""

    @cached_property
    def role_of(self) -> dict[str, Role]:
        return {name: role for role, names in self.roles.items() for name in names.split()}


_ATOMS = ("comment", "string", "string_literal", "char_literal", "character_literal", "regex")
_LAMBDAS = ("arrow_function", "function_expression", "generator_function")
_NAME_FIELDS = ("name", "declarator", "left")
# Nodes that hold the declared names in no field.
_NAME_LISTS = re.compile(
    r"(?:type|const|var|lexical|variable)_declaration|var_spec_list|\w+_pattern|\w+_declarator"
    r"|import_statement|import_clause|named_imports|namespace_import|enumerator_list"
    r"|import_require_clause"
)
_MAX_NESTING = 32


class Leaf(NamedTuple):
    type: str
    text: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Part:
    """A declaration or statement, with the comments above it."""

    text: str
    role: Role
    names: frozenset[str] = frozenset()
    claims: frozenset[str] = frozenset()
    """Two parts cannot share one. It is a name, with the parameters' types if they count."""
    tokens: tuple[Leaf, ...] = ()
    node: Node | None = None

    @cached_property
    def uses(self) -> frozenset[str]:
        if self.role in (Role.IMPORT, Role.PACKAGE):
            return frozenset()
        words = {token.text for token in self.tokens if "identifier" in token.type}
        macros = (token.text for token in self.tokens if token.type == "preproc_arg")
        return frozenset(words.union(*(re.findall(r"\w+", macro) for macro in macros)))

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """Equal for parts that differ only in comments and layout."""
        return tuple(token.text for token in self.tokens if not token.type.endswith("comment"))


class Parsed:
    """Text, and its syntax tree. Places are offsets into `data`."""

    def __init__(self, text: str, grammar: Grammar) -> None:
        self.grammar = grammar
        self.data = text.encode(errors="surrogatepass")
        self.root = parse(self.data, grammar.module)
        self.tokens = list(self._tokens())
        self._starts = [token.start for token in self.tokens]

    def text(self, start: int = 0, end: int | None = None) -> str:
        return self.data[start:end].decode(errors="surrogatepass")

    @cached_property
    def depths(self) -> list[int]:
        """How many braces are open before each token, and at the end."""
        steps = ((t.type in ("{", "${")) - (t.type == "}") for t in self.tokens)
        return list(accumulate(steps, initial=0))

    def index_at(self, place: int) -> int:
        """Of the first token that starts at or after `place`."""
        return bisect_left(self._starts, place)

    def parts(self) -> list[Part]:
        return self._split(self.root.children, 0, len(self.data))

    def members(self, owner: Part) -> tuple[str, list[Part]]:
        """A class's text up to its opening brace, and the parts inside it."""
        body = owner.node.child_by_field_name("body") if owner.node else None
        if body is None:
            return owner.text, []
        opening, *inside, closing = body.children
        header = self.text(owner.tokens[0].start, opening.end_byte)
        return header, self._split(inside, opening.end_byte, closing.start_byte)

    def _tokens(self) -> Iterator[Leaf]:
        cursor = self.root.walk()
        while node := cursor.node:
            atom = node.type.endswith(_ATOMS) and node.type != "template_string"
            if not atom and cursor.goto_first_child():
                continue
            start, end = node.byte_range
            if (text := self.data[start:end].decode(errors="replace")).strip() or (
                text and node.is_named
            ):
                yield Leaf(node.type, text, start, end)
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return

    def _split(self, nodes: Sequence[Node], start: int, end: int) -> list[Part]:
        heads: list[Node] = []
        ends: list[int] = []
        for node in nodes:
            is_comment = node.type.endswith("comment")
            # A type's semicolon, and a comment on the same line, are nodes of their own.
            if ends and (
                node.type == ";"
                or (is_comment and b"\n" not in self.data[ends[-1] - 1 : node.start_byte])
            ):
                ends[-1] = node.end_byte
            elif not is_comment and self.data[node.start_byte : node.end_byte].strip():
                heads.append(node)
                ends.append(node.end_byte)
        ends[-1:] = [end]
        return [
            part
            for node, first, last in zip(heads, [start, *ends], ends, strict=False)
            for part in self._read(node, first, last)
        ]

    def _read(self, node: Node, start: int, end: int) -> Iterator[Part]:
        tokens = tuple(self.tokens[self.index_at(start) : self.index_at(end)])
        role = self._role(node)
        part = Part(self.text(start, end), role, tokens=tokens, node=node)
        if role is Role.IMPORT and self.grammar.strict_imports and not node.has_error:
            yield from map(self._import_of_package, _descendants(node, "import_spec"))
        elif role is Role.PACKAGE:
            yield replace(part, claims=frozenset(["package"]))
        else:
            declared = list(self._declared(node, 0))
            names = frozenset(name for name, _ in declared)
            claims = frozenset(claim for _, claim in declared if claim)
            if role is Role.IMPORT and not claims:
                claims = frozenset(["".join(part.shape)])
            yield replace(part, names=names, claims=claims)

    def _import_of_package(self, spec: Node) -> Part:
        """One line of Go's import list. Only the standard library's names follow from a path."""
        text = self.text(*spec.byte_range)
        named = re.match(r'([^\W_]\w*)\s*["`]|"(?:\w+/)*?(\w+)(?:/v\d+)?"', text)
        names = frozenset([named[1] or named[2]] if named else [])
        token = Leaf(spec.type, text, *spec.byte_range)
        return Part(f"import {text}", Role.IMPORT, names, names or frozenset([text]), (token,))

    def _role(self, node: Node) -> Role:
        role = Role.GROUP if node.is_error else self.grammar.role_of.get(node.type, Role.STATEMENT)
        if role is Role.VARIABLE:
            values = [child.child_by_field_name("value") for child in node.named_children]
            if any(value and value.type in _LAMBDAS for value in values):
                return Role.FUNCTION
            if not any(values) and _parameters(node):
                return Role.PROTOTYPE
        return role

    def _declared(self, node: Node, nesting: int) -> Iterator[tuple[str, str]]:
        """Each name that it declares, with its claim."""
        role = self._role(node)
        if role is Role.GROUP:
            for child in node.named_children if nesting < _MAX_NESTING else ():
                yield from self._declared(child, nesting + 1)
        elif role is Role.IMPORT and node.type != "import_statement":
            last = re.search(r"[.:](\w++)\s*;", self.text(*node.byte_range))
            yield from [(last[1], last[1])] if last and node.type != "preproc_include" else ()
        elif role is not Role.STATEMENT:
            suffix = self._signature(node) if role is Role.FUNCTION else ""
            for found in _name_nodes(node):
                name = self.text(*found.byte_range)
                yield name, "" if role is Role.PROTOTYPE else name + suffix

    def _signature(self, function: Node) -> str:
        """What tells it from another function of its name: Go's receiver, or parameter types."""
        listed = function.child_by_field_name("receiver")
        if listed is None and self.grammar.overloads:
            listed = _parameters(function)
        if listed is None:
            return ""
        types = []
        for parameter in listed.named_children:
            end = parameter.end_byte
            if value := parameter.child_by_field_name("default_value"):
                end = value.start_byte
            own = {name.start_byte for name in _name_nodes(parameter)}
            tokens = self.tokens[self.index_at(parameter.start_byte) : self.index_at(end)]
            words = (t.text for t in tokens if t.start not in own and "comment" not in t.type)
            types += [w for w in words if w not in ("std", "::", "const", "final", "void", "=")]
        return f"({' '.join(types)})"


def _name_nodes(declaration: Node) -> Iterator[Node]:
    waiting = [declaration]
    while waiting:
        node = waiting.pop()
        if "identifier" in node.type:
            yield node
        elif node.type == "pair_pattern":
            waiting += node.children_by_field_name("value")
        elif alias := node.child_by_field_name("alias"):
            waiting.append(alias)
        elif named := [n for field in _NAME_FIELDS for n in node.children_by_field_name(field)]:
            waiting += named
            # `typedef struct tag {...} name` declares both, and an enum its values.
            inner = node.child_by_field_name("type")
            waiting += [inner] if inner and inner.child_by_field_name("body") else []
        elif _NAME_LISTS.fullmatch(node.type):
            waiting += node.named_children
        if node.type == "enum_specifier":
            waiting += node.children_by_field_name("body")


def _parameters(function: Node) -> Node | None:
    node: Node | None = function
    while node is not None:
        if found := node.child_by_field_name("parameters"):
            return found
        # C++ gives the declarator after `&` no field.
        last = node.named_children[-1:] if node.type == "reference_declarator" else []
        node = last[0] if last else node.child_by_field_name("declarator")
    return None


def _descendants(node: Node, wanted: str) -> Iterator[Node]:
    for child in node.named_children:
        yield from [child] if child.type == wanted else _descendants(child, wanted)
