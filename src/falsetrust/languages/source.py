"""A file as a judge is shown it: its lines without comments, and where each name is defined.

The logic is the same for every language. What differs is a row of `SYNTAXES`. Lines count from 0.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import decode_source
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal, NamedTuple

from falsetrust.errors import InputError
from falsetrust.languages.parsing import grammar_of, parse
from falsetrust.languages.redaction import NAME, addressing, muted, redacted_line, redacted_literal

if TYPE_CHECKING:
    from tree_sitter import Node, Query

Kind = Literal["function", "type", "value", "import", "callback", "statement"]


@dataclass(frozen=True, eq=False)
class Syntax:
    language: str
    suffixes: tuple[str, ...]
    grammar: str
    nodes: dict[str, str]
    """The node types of each `Kind`, and of a `lambda`, `comment` and `string`."""
    traps: str = ""
    """Text after which the compiler and the grammar may disagree on what is a comment."""
    visibility: Literal["imports", "folder", "global"] = "imports"
    """Where else a bare name may be defined, without being imported."""
    family: str = ""
    """Languages of one family use each other's definitions."""
    imports_by: Literal["path", "dotted name", None] = None
    """How an import names a file of the project, where one does."""
    macros: bool = False
    """Sound code often does not parse, so comments and strings are found by a pattern."""


_JAVASCRIPT = {
    "function": "function_declaration generator_function_declaration method_definition",
    "lambda": "arrow_function function_expression generator_function",
    "type": "class_declaration class",
    "value": "variable_declarator assignment_expression field_definition pair",
    "import": "import_statement",
    "comment": "comment",
    "string": "string_fragment regex_pattern jsx_text hash_bang_line html_comment",
}
_TYPESCRIPT = _JAVASCRIPT | {
    "type": "class_declaration class abstract_class_declaration interface_declaration "
    "enum_declaration type_alias_declaration internal_module",
    "value": "variable_declarator assignment_expression public_field_definition pair",
    "string": "string_fragment regex_pattern hash_bang_line html_comment",
}
_TSX = _TYPESCRIPT | {"string": _JAVASCRIPT["string"]}
_C = {
    "function": "function_definition",
    "type": "struct_specifier union_specifier enum_specifier type_definition",
    "value": "declaration preproc_def preproc_function_def enumerator",
    "import": "preproc_include",
}
_CPP = _C | {
    "type": f"{_C['type']} class_specifier namespace_definition alias_declaration",
    "lambda": "lambda_expression",
    "import": "preproc_include using_declaration",
}
_C_TRAPS = r"[*/]\\\n[*/\\]|\?\?[/']|\\[ \t]+\n|\\{2}\n|include[ \t]*<[^>\n]{0,200}(?:/[*/]|['\"])"
SYNTAXES = (
    Syntax(
        "python",
        (".py", ".pyw", ".pyi"),
        "tree_sitter_python",
        {
            "function": "function_definition",
            "lambda": "lambda",
            "type": "class_definition",
            "value": "assignment",
            "import": "import_statement import_from_statement future_import_statement",
            "comment": "comment",
            "string": "string_content format_specifier",
        },
        imports_by="dotted name",
    ),
    Syntax(
        "javascript",
        (".js", ".mjs", ".cjs", ".jsx"),
        "tree_sitter_javascript",
        _JAVASCRIPT,
        imports_by="path",
    ),
    Syntax(
        "typescript",
        (".ts", ".mts", ".cts"),
        "tree_sitter_typescript:language_typescript",
        _TYPESCRIPT,
        family="javascript",
        imports_by="path",
    ),
    Syntax(
        "typescript",
        (".tsx",),
        "tree_sitter_typescript:language_tsx",
        _TSX,
        family="javascript",
        imports_by="path",
    ),
    Syntax(
        "go",
        (".go",),
        "tree_sitter_go",
        {
            "function": "function_declaration method_declaration",
            "lambda": "func_literal",
            "type": "type_spec type_alias",
            "value": "const_spec var_spec short_var_declaration",
            "import": "import_spec package_clause",
            "comment": "comment",
            "string": "interpreted_string_literal raw_string_literal",
        },
        # The comment above `import "C"` is C, and is compiled.
        r"(?m)(?:import|^|[(;]|\*/)[ \t]*[\"`]C[\"`][ \t]*(?:$|[;)/])",
        "folder",
    ),
    Syntax(
        "java",
        (".java",),
        "tree_sitter_java",
        {
            "function": "method_declaration constructor_declaration",
            "lambda": "lambda_expression",
            "type": "class_declaration interface_declaration enum_declaration record_declaration "
            "annotation_type_declaration",
            "value": "variable_declarator enum_constant",
            "import": "import_declaration package_declaration",
            "comment": "line_comment block_comment",
            "string": "string_literal",
        },
        # Java reads these escapes first, so one can end a comment or a string.
        r"(?i)\\u+00(?:0[ad]|2[27af]|5c)",
        "folder",
    ),
    Syntax("c", (".c", ".h"), "tree_sitter_c", _C, _C_TRAPS, "global", macros=True),
    Syntax(
        "cpp",
        (".cpp", ".cc", ".cxx", ".hh", ".hpp"),
        "tree_sitter_cpp",
        _CPP,
        _C_TRAPS,
        "global",
        family="c",
        macros=True,
    ),
)
_BY_SUFFIX = {suffix: syntax for syntax in SYNTAXES for suffix in syntax.suffixes}

# Comments that a compiler, a loader or a scanner obeys. They are shown, and redacted as strings.
_DIRECTIVE = re.compile(
    rb"\A(?:#!|#.{0,20}coding[:=]|//(?:go:|export |line |/ <| \+build))|@jsx|webpack[A-Z]|\bnosec\b"
    rb"|\bnosem|noqa: ?S\d|NOSONAR|(?:lgtm|codeql) ?\[|eslint-disable.{0,80}security"
)
_C_TEXT = re.compile(
    rb"(?P<comment>//(?>\\\n|[^\n])*+|/\*.*?(?:\*/|\Z))|(?P<number>\b\d(?>'?[\w.])*+)"
    rb"""|\b(?:u8|[uUL])?R"(?P<mark>[^\s()\\]{0,16})\(.*?(?:\)(?P=mark)"|\Z)"""
    rb"""|"(?>\\.|[^"\\\n])*+"?|'(?>\\.|[^'\\\n])*+'?""",
    re.DOTALL,
)
_ODD_LINE_END = re.compile("[\r\u2028\u2029]")
_WORD_RUN = re.compile(r"(?<!\w)\w++(?:[ \t]++\w++){3,}")
_ENGLISH = re.compile(r"(?i)\b(?:is|are|was|been|for|the|this|you|please|should|must) +\w")
_USE = re.compile(rf"(?P<member>(?<!\.)\.|->|::)?(?P<name>{NAME.pattern})")
_NAME_FIELDS = ("name", "declarator", "left", "key", "property", "attribute")
# A definition starts with its decorators, modifiers and keyword.
_WRAPPERS = frozenset(
    {"decorated_definition", "export_statement", "lexical_declaration", "variable_declaration"}
    | {"field_declaration", "constant_declaration", "local_variable_declaration"}
    | {"template_declaration", "expression_statement"}
)
_MAX_DEPTH = 32
"""Of definitions. Deeper ones count as part of the one around them."""
_MAX_NESTING = 500
"""Of nodes. A deeper file is plain text."""
DEFAULT_EXPORT = "default"


def syntax_of(path: str) -> Syntax | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


@dataclass(frozen=True, eq=False)
class Definition:
    kind: Kind
    names: tuple[str, ...]
    lines: range
    head: range
    """Its decorators and signature."""
    parent: Definition | None
    scope: range | None
    """The function that it is local to."""

    @property
    def ancestry(self) -> list[Definition]:
        """From the outermost to itself."""
        return [*(self.parent.ancestry if self.parent else ()), self]

    @property
    def title(self) -> str:
        return ".".join(one.names[0] for one in self.ancestry if one.names and one.kind != "import")


class Use(NamedTuple):
    name: str
    is_member: bool
    receiver: str
    """The name before the dot, if there is one."""


class _Span(NamedTuple):
    start: int
    end: int
    is_comment: bool


def decoded(content: bytes, syntax: Syntax | None) -> str:
    """Bytes that are not UTF-8 become escapes, so that a change to one is seen."""
    content = content.replace(b"\r\n", b"\n")
    if syntax and syntax.language == "python":
        try:  # As Python does, which first ends a line at each carriage return.
            return decode_source(content.replace(b"\r", b"\n"))
        except (SyntaxError, ValueError, LookupError):
            pass
    return content.decode("utf-8-sig", "backslashreplace")


class Source:
    """With no `syntax`, or if the text does not parse, it is plain text and `syntax` is None."""

    def __init__(
        self,
        path: str,
        text: str,
        syntax: Syntax | None,
        *,
        lenient: bool = False,
    ) -> None:
        self.path, self.text = path, text
        self._data = text.encode(errors="backslashreplace")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._data.split(b"\n"))]
        root = _root(text, self._data, syntax) if syntax else None
        if root and syntax and root.has_error and not (lenient or syntax.macros):
            root = None
        self.syntax = syntax if root else None
        self._spans: list[_Span] = []
        self.definitions: list[Definition] = []
        if root and syntax:
            from tree_sitter import QueryCursor

            captured = QueryCursor(_query(syntax)).captures(root)
            self._spans = list(_spans(self._data, captured, syntax))
            self.definitions = list(self._definitions(root, captured))

    @cached_property
    def code(self) -> list[str]:
        """Each line, without comments."""
        return self._lines(lambda text: text)

    @cached_property
    def bare(self) -> list[str]:
        """Each line, without comments and strings."""
        return self._lines(_blank)

    @cached_property
    def _redacted(self) -> list[str]:
        return self._lines(redacted_literal)

    def redacted(self, line: int) -> str:
        """With phrases muted. Names are left to `Aliases`, which knows the whole view."""
        if self.syntax is None:
            return redacted_line(self.code[line])
        # A sentence can stand as the argument of a macro, or under `#if 0`.
        is_prose = self.syntax.macros and self._is_prose(self.bare[line], self.syntax)
        return muted(self._redacted[line]) if is_prose else self._redacted[line]

    def _is_prose(self, bare: str, syntax: Syntax) -> bool:
        runs = (set(run.split()) - _keywords(syntax) for run in _WORD_RUN.findall(bare))
        return bool(_ENGLISH.search(bare)) or any(len(words) > 3 for words in runs)

    def addressing(self, lines: Iterable[int]) -> Iterator[tuple[int, str]]:
        """Each of these lines that speaks to the reviewer, with the objection."""
        for line in lines:
            if self.syntax is None:
                texts = [" ".join(self.code[line : line + 2])]
            else:  # Strings are joined, so that a sentence is found when it is split among them.
                strings = " ".join(self._strings[line : line + 4]) if self._strings[line] else ""
                runs = _WORD_RUN.findall(self.bare[line])
                texts = [re.sub(r"\\[nrt]", " ", strings), *runs, *NAME.findall(self.bare[line])]
            if objection := addressing(texts):
                yield line, objection

    @cached_property
    def _strings(self) -> list[str]:
        found = [""] * len(self._starts)
        for span in (span for span in self._spans if not span.is_comment):
            text = self._data[span.start : span.end].decode(errors="replace")
            for line, piece in enumerate(text.split("\n"), self._line(span.start)):
                found[line] += f" {piece}"
        return found

    @cached_property
    def filled(self) -> list[int]:
        """The lines that mean something. A blank one does in a string, and in plain text."""
        if self.syntax is None:
            return list(range(len(self.code) - (not self.code[-1])))
        return [n for n, line in enumerate(self.code) if line or n in self._ending_in_string]

    @cached_property
    def named(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for definition in self.definitions:
            for name in definition.names:
                found[name].append(definition)
        return dict(found)

    @cached_property
    def all_names(self) -> set[str]:
        return set(NAME.findall("\n".join(self.bare))) if self.syntax else set()

    @cached_property
    def own_names(self) -> set[str]:
        return {name for one in self.definitions if one.kind != "import" for name in one.names}

    def around(self, line: int) -> Definition | None:
        """The innermost definition or top-level statement, other than a local variable."""
        return self._innermost[line]

    def uses(self, lines: Iterable[int]) -> list[Use]:
        keywords = _keywords(self.syntax) if self.syntax else ()
        found: dict[Use, None] = {}
        for line in lines if self.syntax else ():
            last = None
            for use in _USE.finditer(self.bare[line]):
                receiver = last["name"] if last and last.end() == use.start() else ""
                if use["member"] or use["name"] not in keywords or use["name"] in self.own_names:
                    found[Use(use["name"], bool(use["member"]), receiver)] = None
                last = use
        return list(found)

    @cached_property
    def _innermost(self) -> list[Definition | None]:
        found: list[Definition | None] = [None] * len(self._starts)
        for one in self.definitions:
            if not (one.kind == "value" and one.scope):
                found[one.lines.start : one.lines.stop] = [one] * len(one.lines)
        return found

    @cached_property
    def _ending_in_string(self) -> set[int]:
        strings = (span for span in self._spans if not span.is_comment)
        return {n for span in strings for n in range(self._line(span.start), self._line(span.end))}

    def _lines(self, string: Callable[[str], str]) -> list[str]:
        pieces, place = [], 0
        for start, end, is_comment in self._spans:
            text = self._data[start:end].decode(errors="replace")
            before = self._data[place:start].decode(errors="replace")
            pieces += [before, _blank(text) if is_comment else string(text)]
            place = end
        lines = "".join([*pieces, self._data[place:].decode(errors="replace")]).split("\n")
        if self.syntax is None:
            return lines
        return [s if n in self._ending_in_string else s.rstrip(" \t") for n, s in enumerate(lines)]

    def _line(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

    def _range(self, start: int, end: int) -> range:
        return range(self._line(start), self._line(max(start, end - 1)) + 1)

    def _definitions(self, root: Node, captured: dict[str, list[Node]]) -> Iterator[Definition]:
        """Outer ones come first."""
        lambdas = {node.id for node in captured.get("lambda", ())}
        kinds: tuple[Kind, ...] = ("function", "type", "value", "import", "callback")
        found: list[tuple[int, int, Kind | None, Node]] = [
            (*_extent(node), kind, node) for kind in kinds for node in captured.get(kind, ())
        ]
        starts = {start for start, *_ in found}
        for node in (n for n in root.named_children if not (n.is_extra or n.is_error)):
            # An include guard holds the whole file.
            if node.start_byte not in starts and not node.type.startswith("preproc_if"):
                found.append((*node.byte_range, "statement", node))
        found += [(*node.byte_range, None, node) for node in captured.get("lambda", ())]
        # For each that is still open: its end, the definition that it is in, and its function.
        stack: list[tuple[int, Definition | None, range | None]] = []
        order = sorted(found, key=lambda one: (one[0], -one[1], one[3].start_byte, one[2] is None))
        for start, end, kind, node in order:
            while stack and stack[-1][0] < end:
                stack.pop()
            _, parent, scope = stack[-1] if stack else (0, None, None)
            lines = self._range(start, end)
            if len(stack) >= _MAX_DEPTH:
                continue
            if kind is None:
                stack.append((end, parent, lines))
            elif described := self._describe(node, kind, lambdas):
                kind, names, body = described
                head = self._range(start, _before(body)) if body else lines[:1]
                yield (definition := Definition(kind, names, lines, head, parent, scope))
                if kind == "function" or not (kind == "value" and scope):
                    stack.append((end, definition, lines if kind == "function" else scope))

    def _describe(
        self, node: Node, kind: Kind, lambdas: set[int]
    ) -> tuple[Kind, tuple[str, ...], Node | None] | None:
        """Its kind, names and body, or None if it only mentions what is defined elsewhere."""
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        body = node.child_by_field_name("body")
        opening = self._data[node.start_byte : min(node.end_byte, node.start_byte + 400)]
        if kind == "import" or (kind == "value" and re.match(rb"[^=]*=\s*require\(", opening)):
            text = self._data[node.start_byte : node.end_byte].decode(errors="replace")
            return "import", tuple(dict.fromkeys(NAME.findall(text))), None
        if kind in ("statement", "callback"):
            is_export = opening.startswith(b"export default")
            return kind, (DEFAULT_EXPORT,) if is_export else (), None
        if kind == "value" and value and value.id in lambdas:
            kind, body = "function", value.child_by_field_name("body")
        elif node.type == "pair" or (node.type.endswith("_specifier") and not body):
            return None
        if node.type == "declaration" and re.match(rb"[^=(]*\((?!\*)", opening):  # A prototype.
            return None
        names = tuple(name.decode(errors="replace") for name in _names(node))
        is_default = re.match(rb"module\.exports\s*=", opening) or (
            b"export default " in self._data[max(0, node.start_byte - 15) : node.start_byte]
        )
        return kind, (*names, DEFAULT_EXPORT) if is_default else names, body


def _root(text: str, data: bytes, syntax: Syntax) -> Node | None:
    if _ODD_LINE_END.search(text) or (syntax.traps and re.search(syntax.traps, text)):
        return None
    try:
        root = parse(data, syntax.grammar)
    except InputError:
        return None
    # A query takes quadratic time in the depth. Only a large subtree can be deep.
    level = [root]
    for room in range(_MAX_NESTING, 0, -1):
        if not (level := [c for n in level for c in n.children if c.descendant_count >= room]):
            return root
    return None


@cache
def _query(syntax: Syntax) -> Query:
    from tree_sitter import Query

    patterns = [f"({one}) @{kind}" for kind, all_ in syntax.nodes.items() for one in all_.split()]
    if syntax.language == "python":
        patterns += ["(expression_statement . (string) . ) @docstring"]
    if "pair" in syntax.nodes["value"]:
        handler = "(arguments [(arrow_function) (function_expression)])"
        patterns += [f"(expression_statement (call_expression {handler})) @callback"]
    return Query(grammar_of(syntax.grammar), "\n".join(patterns))


@cache
def _keywords(syntax: Syntax) -> frozenset[str]:
    grammar = grammar_of(syntax.grammar)
    kinds = [n for n in range(grammar.node_kind_count) if not grammar.node_kind_is_named(n)]
    spelt = {grammar.node_kind_for_id(kind) or "" for kind in kinds}
    return frozenset(spelt | {"int", "char", "void", "self", "this"})


def _spans(data: bytes, captured: dict[str, list[Node]], syntax: Syntax) -> Iterator[_Span]:
    """The comments and strings, in order."""
    if syntax.macros:
        texts = (found for found in _C_TEXT.finditer(data) if not found["number"])
        spans = [_Span(found.start(), found.end(), bool(found["comment"])) for found in texts]
    else:
        # What reads a docstring makes it a string like any other.
        docstrings = () if b"__doc__" in data else captured.get("docstring", ())
        inert = [node for node in docstrings if _is_inert(node)]
        comments = (*captured.get("comment", ()), *inert)
        spans = [_Span(node.start_byte, node.end_byte, True) for node in comments]
        spans += [_Span(*_whole(node), False) for node in captured.get("string", ())]
    place = 0
    for start, end, is_comment in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= place:
            yield _Span(start, end, is_comment and not _DIRECTIVE.search(data[start:end]))
            place = end


def _whole(string: Node) -> tuple[int, int]:
    """JavaScript's strings are split at each escape, and a phrase must be seen whole."""
    parent = string.parent if string.type == "string_fragment" else None
    return (parent if parent and parent.type == "string" else string).byte_range


def _is_inert(statement: Node) -> bool:
    parts = statement.children[0].children
    return statement.child_count == 1 and all(part.type != "interpolation" for part in parts)


def _blank(text: str) -> str:
    return " " + "\n" * text.count("\n")


def _extent(node: Node) -> tuple[int, int]:
    end = node.end_byte
    is_later = (comma := node.prev_sibling) and comma.type == ","
    while not is_later and (parent := node.parent) and parent.type in _WRAPPERS:
        node = parent
    while node.type == "method_definition" or node.type == "decorator":
        before = node.prev_named_sibling
        while before and before.type == "comment":
            before = before.prev_named_sibling
        if not before or before.type != "decorator":
            break
        node = before
    return node.start_byte, end


def _before(body: Node) -> int:
    """Where the head ends: after an opening brace, or before a Python block's first line."""
    before = body.prev_sibling
    return before.end_byte if before and before.type in (":", "comment") else body.start_byte + 1


def _names(node: Node) -> list[bytes]:
    """Several where it unpacks a value."""
    while inner := next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None):
        node = inner
    if "identifier" in node.type:
        return [node.text or b""]
    if node.type.endswith(("pattern", "_list", "_declarator")):
        return [part.text or b"" for part in node.named_children if "identifier" in part.type]
    return []
