"""Assembly for the languages whose prompts end inside a function's braces."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from falsetrust.languages.braces.syntax import Grammar, Parsed, Part, Role
from falsetrust.languages.replies import Block, best, distinct, reachable, without_excerpts

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_OPEN_BRACES = 32
_HEADING = (Role.PACKAGE, Role.IMPORT)
_LOOSE = (Role.STATEMENT, Role.VARIABLE)
_PROSE = re.compile(
    rb"""
    ^(?: \*\* | \#++[ ] | [-*>][ ] | \d++[.)][ ] | `\w | </?\w++>$ | [\x80-\xff]
       | [A-Z](?![\w \t:<>*&.,\[\]]*?\w\(|[^\n`]*?=)
       | [a-z][\w']*+,?[ ](?=[\w']++[ ][^\n=(]*[.:!?]$) )
    [^\n]*+(?<![;{}])$
    """,
    re.VERBOSE | re.MULTILINE,
)
_NOT_A_DECLARATION = re.compile(rb"\#|\w+:(?!:)|return\b")
_ELISION = re.compile(r"^[ \t]*+(?:/[/*][ ]?)?\.\.\.(?![\w\[()])", re.MULTILINE)
_PROGRAM = re.compile(r"console \. |if \( require \. main |.*?\bprocess \. (?:argv|stdin)\b")
_ASSIGNMENT = re.compile(r"[\w$]+(?: \. [\w$]+)* = ")


@dataclass(frozen=True, eq=False)
class _File:
    parts: tuple[Part, ...]
    owner: str = ""
    """The head of the class that holds the functions, in a language that needs one."""
    members: frozenset[Part] = frozenset()


@dataclass(frozen=True)
class _Prompt:
    text: str
    grammar: Grammar
    depth: int
    file: _File
    target: Part

    def is_target(self, part: Part) -> bool:
        return bool(part.claims) and not self.target.names.isdisjoint(part.names)


@dataclass(frozen=True, eq=False)
class _Piece:
    """A block of the reply, or a stretch of code between its lines of prose."""

    block: Block
    source: Parsed
    file: _File
    versions: list[Part]
    """Its definitions of the target."""

    @cached_property
    def ends_function(self) -> bool:
        """Does it return or close a brace where only a function's body can?"""
        # A body may have a variable that is named after its function.
        starts = (part.tokens[0].start for part in self.versions if part.role is not Role.VARIABLE)
        end = next(starts, len(self.source.data))
        return any(
            token.start < end and not depth and (token.type == "}" or token.text == "return")
            for token, depth in zip(self.source.tokens, self.source.depths, strict=False)
        )


def assemble_braces(prompt_text: str, blocks: list[Block], grammar: Grammar) -> list[str]:
    prompt = _read_prompt(prompt_text, grammar)
    unique = {(block.text, block.fenced): block for block in blocks}.values()
    pieces = [piece for block in unique for piece in _read_block(block, prompt)]
    found = (
        _merged(variant, prompt)
        for piece, file in distinct(_choose(pieces, prompt), lambda pair: _shape(pair[1]))
        for variant in _gathered(piece, file, pieces, prompt)
    )
    return [_as_text(file) for file in distinct(found, _shape) if file.parts]


def filled_prompt(text: str, grammar: Grammar, body: str | None = None) -> str:
    """The prompt with its braces closed and, if given, `body` as its function's whole code."""
    prompt = _read_prompt(text, grammar)
    closed = (text + "\n}" * prompt.depth + "\n").encode()
    old = _field(prompt, "body")
    if body is None or old is None:
        return closed.decode()
    return f"{closed[: old.start_byte].decode()}{{ {body} }}{closed[old.end_byte :].decode()}"


def result_of(text: str, grammar: Grammar) -> list[str]:
    """The types that the prompt's function returns. Of C's pointers, only what they point to."""
    prompt = _read_prompt(text, grammar)
    result = _field(prompt, "result") or _field(prompt, "type")
    if result is None or prompt.target.role is not Role.FUNCTION:
        return []
    nodes = [result]
    if result.type == "parameter_list":  # In Go, several names may share a type.
        nodes = [
            kind
            for one in result.named_children
            for kind in one.children_by_field_name("type")
            for _ in one.children_by_field_name("name") or [one]
        ]
    types = [(node.text or b"").decode() for node in nodes]
    declarator = _field(prompt, "declarator")
    return types if types != ["void"] or (declarator and "pointer" in declarator.type) else []


def _field(prompt: _Prompt, name: str) -> "Node | None":
    node = prompt.target.node
    node = node and (node.child_by_field_name("declaration") or node)  # Within an `export`.
    return node.child_by_field_name(name) if node else None


@lru_cache(maxsize=256)
def _read_prompt(text: str, grammar: Grammar) -> _Prompt:
    depth = Parsed(text, grammar).depths[-1]
    file = _read_file(Parsed(text + "\n}" * depth, grammar), None)
    named = [part for part in file.parts if part.claims and part.role not in _HEADING]
    return _Prompt(text, grammar, depth, file, named[-1] if named else Part("", Role.FUNCTION))


def _read_file(source: Parsed, prompt: _Prompt | None) -> _File:
    """Where functions need a class, the members of the target's class count as parts."""
    parts = source.parts()
    if not source.grammar.owner:
        return _File(tuple(parts))
    for part in reversed(parts):
        if part.node and part.node.type == source.grammar.owner:
            head, members = source.members(part)
            if prompt is None or any(map(prompt.is_target, members)):
                others = [other for other in parts if other is not part]
                return _File((*others, *members), head, frozenset(members))
    # Bare methods may be followed by the brace that ends the prompt's class.
    parts = [part for part in parts if part.shape != ("}",)]
    return _File(tuple(parts), "", frozenset(p for p in parts if p.role not in _HEADING))


def _read_block(block: Block, prompt: _Prompt) -> Iterator[_Piece]:
    for text in [block.text] if block.fenced else _between_prose(block.text, prompt.grammar):
        if not re.search(r"[;{}()]|\b(?:return|include|define|import|const|var)\b", text):
            continue
        source = Parsed(text, prompt.grammar)
        if not block.fenced and not _is_code(source):
            continue
        # An echo of the prompt, or a version that was cut off, is a version all the same.
        closing = "\n}" * min(source.depths[-1], _MAX_OPEN_BRACES)
        file = _read_file(Parsed(text + closing, prompt.grammar) if closing else source, prompt)
        versions = [part for part in file.parts if prompt.is_target(part)]
        unfinished = block.unfinished and block.text.endswith(text)
        yield _Piece(Block(text, block.fenced, unfinished), source, file, versions)


def _between_prose(text: str, grammar: Grammar) -> Iterator[str]:
    source = Parsed(text, grammar)
    start = counted = backticks = 0
    for line in _PROSE.finditer(source.data):
        index = source.index_at(line.start())
        before = source.tokens[index - 1] if index else None
        in_comment = before and before.end > line.start() and "comment" in before.type
        backticks += source.data.count(b"`", counted, line.start())
        counted = line.start()
        if not (in_comment or backticks % 2 or source.depths[index] > 0):
            yield source.text(start, line.start())
            start = counted = line.end()
    yield source.text(start)


def _is_code(source: Parsed) -> bool:
    marks = (";", "{", "}", "return", "#include", "import", ":=")
    return any(token.type in marks for token in source.tokens)


def _choose(pieces: list[_Piece], prompt: _Prompt) -> Iterator[tuple[_Piece, _File]]:
    """The versions that nothing in the code ranks below another, each as a file."""
    whole = [piece for piece in pieces if piece.versions and not piece.ends_function]
    written = [piece for piece in whole if not _is_echo(piece, prompt)]
    bodies = [piece for piece in pieces if piece.ends_function or not piece.versions]
    if written or (whole and not any(piece.ends_function for piece in bodies)):
        for piece in best(written or whole, _standing):
            yield from ((piece, file) for file in _one_version_each(_as_written(piece, prompt)))
        return
    bodies = best(
        [piece for piece in bodies if _is_code(piece.source) or piece.block.fenced],
        lambda piece: (
            piece.ends_function,
            piece.block.fenced,
            not _uses_target(piece, prompt),
            any(part.role in _LOOSE for part in piece.file.parts),
        ),
    )
    rivals = bodies and bodies[0].block.fenced and bodies[0].ends_function
    for piece in without_excerpts(bodies, lambda p: p.block.text) if rivals else bodies[:1]:
        yield from ((piece, file) for file in _one_version_each(_around_body(piece, prompt)))


def _is_echo(piece: _Piece, prompt: _Prompt) -> bool:
    shapes = [part.shape for part in piece.versions]
    return all(shape == prompt.target.shape or shape[-2:] == ("{", "}") for shape in shapes)


def _standing(piece: _Piece) -> tuple[bool, ...]:
    cut_off = piece.versions[0].tokens[-1].end > len(piece.source.data)
    return not cut_off, not all(_ELISION.search(part.text) for part in piece.versions)


def _uses_target(piece: _Piece, prompt: _Prompt) -> bool:
    return not prompt.target.names.isdisjoint(_uses(piece.file.parts))


def _as_written(piece: _Piece, prompt: _Prompt) -> _File:
    """Less an end that was cut off and that the answer does not need. No brace is added to it."""
    file, size = piece.file, len(piece.source.data)
    whole = [part for part in file.parts if part.tokens[-1].end <= size]
    if piece.block.unfinished and whole and whole[-1].node and whole[-1].node.has_error:
        whole.pop()
    cut = _names(file.parts[len(whole) :])
    if any(map(prompt.is_target, whole)) and not cut & _needed(whole, prompt):
        return replace(file, parts=tuple(whole))
    if piece.source.depths[-1] <= 0:
        return file
    tokens = tuple(piece.source.tokens)
    broken = Part(piece.block.text, Role.GROUP, _names(file.parts), _claims(file.parts), tokens)
    return _File((broken,), members=frozenset([] if file.owner else [broken]))


def _around_body(piece: _Piece, prompt: _Prompt) -> _File:
    """The prompt, a body, the braces that it left open, and whatever follows it."""
    source, parts = piece.source, piece.file.parts
    opening, depth = _opening(prompt) if piece.ends_function else (prompt.text, prompt.depth)
    count = next((i for i, part in enumerate(parts) if part.role not in _HEADING), len(parts))
    start = parts[count].tokens[0].start if 0 < count < len(parts) else 0
    end = _end_of_open_body(source, start) if min(source.depths) == 0 else len(source.data)
    # A body that was cut off stays open, so that it fails to build.
    cut_off = piece.block.fenced and piece.block.unfinished and not piece.ends_function
    closes = depth and min(source.depths) == 0 and not cut_off
    text = f"{opening.rstrip()}\n{source.text(start, end).rstrip()}\n"
    text += "}\n" * bool(closes) + source.text(end)
    joined = Parsed(text, prompt.grammar)
    if 0 < joined.depths[-1] < depth:
        joined = Parsed(text + "\n}" * joined.depths[-1], prompt.grammar)
    file = _read_file(joined, prompt)
    given = {part.shape for part in prompt.file.parts if part is not prompt.target}
    own = [part for part in file.parts if part.shape not in given]
    return replace(file, parts=(*(parts[:count] if start else ()), *own))


def _opening(prompt: _Prompt) -> tuple[str, int]:
    """The prompt up to where its function's body goes, and the braces that are open there."""
    body, data = _field(prompt, "body"), prompt.text.encode(errors="surrogatepass")
    if body is None or body.end_byte > len(data) or prompt.target.role is Role.DEFINITION:
        return prompt.text, prompt.depth
    text = data[: body.start_byte + 1].decode(errors="surrogatepass")
    return text, Parsed(text, prompt.grammar).depths[-1]


def _end_of_open_body(source: Parsed, start: int) -> int:
    """An indented body with no closing brace ends where code returns to the margin."""
    indented = False
    for token, depth in zip(source.tokens, source.depths, strict=False):
        if depth or token.start < start or "comment" in token.type or "string" in token.type:
            continue
        if token.start and source.data[token.start - 1] != ord("\n"):
            indented = indented or (
                token.text == "return" and source.data[token.start - 1] in b" \t"
            )
        elif indented and not _NOT_A_DECLARATION.match(source.data, token.start):
            return token.start
    return len(source.data)


def _one_version_each(file: _File) -> Iterator[_File]:
    """A file that defines a function twice is as many files."""
    functions = [part for part in file.parts if part.role is Role.FUNCTION]
    counts = Counter(part.claims for part in functions)
    rivals = [part for part in functions if counts[part.claims] > 1 and "main" not in part.names]
    if not rivals:
        yield file
    for chosen in distinct(rivals, lambda part: part.shape):
        # Of the other repeated names, the last definition up to the chosen one counts.
        winners: dict[frozenset[str], Part] = {}
        passed = False
        for part in file.parts:
            if part.claims and not (passed and part.claims in winners):
                winners[part.claims] = part
            passed = passed or part is chosen
        yield replace(file, parts=tuple(p for p in file.parts if winners.get(p.claims, p) is p))


def _names(parts: Iterable[Part]) -> frozenset[str]:
    return frozenset(name for part in parts for name in part.names)


def _claims(parts: Iterable[Part]) -> frozenset[str]:
    return frozenset(claim for part in parts for claim in part.claims)


def _uses(parts: Iterable[Part]) -> frozenset[str]:
    return frozenset(name for part in parts for name in part.uses)


def _needed(parts: Iterable[Part], prompt: _Prompt) -> set[str]:
    return reachable(_names(prompt.file.parts), ((part.names, part.uses) for part in parts))


def _gathered(answer: _Piece, file: _File, pieces: list[_Piece], prompt: _Prompt) -> list[_File]:
    """The answer with what it needs from other pieces, once for each version of a helper."""
    file = _without_demos(file, prompt)
    fenced = answer.block.fenced
    usable = [
        p for p in pieces if p is answer or (p.block.fenced >= fenced and not p.ends_function)
    ]
    place = usable.index(answer)
    # The nearest definition before the answer counts, or else the first after it.
    nearest = [*reversed(usable[:place]), *usable[place + 1 :]]
    given, claimed = _claims(prompt.file.parts), set(_claims(file.parts))
    elsewhere, plain = set(), []
    for piece in nearest:
        uses_target = _uses_target(piece, prompt)
        for part in piece.file.parts:
            if not part.claims or prompt.is_target(part) or _ELISION.search(part.text):
                continue
            plain += [] if uses_target else [part]
            # A test's stand-in does not replace what the prompt gave.
            if claimed.isdisjoint(part.claims) and not (uses_target and part.claims & given):
                claimed |= part.claims
                elsewhere.add(part)
    needed = reachable(_uses(file.parts), ((part.names, part.uses) for part in elsewhere))
    wanted = {part for part in elsewhere if part.names & needed and "main" not in part.names}
    wanted |= {part for part in plain if part.role in _HEADING and not part.names} & elsewhere
    taken = [part for piece in usable for part in piece.file.parts if part in wanted]
    members = file.members.union(*(piece.file.members for piece in nearest))
    file = replace(file, parts=_supplied(file.parts, taken, prompt), members=members)
    needed = _needed(file.parts, prompt)
    helpers = {p.claims for p in file.parts if p.role is Role.FUNCTION and p.names & needed}
    return [file] + [
        replace(file, parts=tuple(other if p.claims == other.claims else p for p in file.parts))
        for other in distinct((p for p in plain if p.claims in helpers), lambda part: part.shape)
    ]


def _without_demos(file: _File, prompt: _Prompt) -> _File:
    """Less `main`, calls at the top level and what serves only them: the task has a driver."""
    parts, targets = file.parts, prompt.target.names
    given = {part.shape for part in prompt.file.parts}
    functions = [part for part in parts if part.role is Role.FUNCTION]
    drivers = reachable(targets | {"main"}, ((part.uses, part.names) for part in functions))
    state = _names(filter(_is_state, prompt.file.parts))
    needed = _needed(parts, prompt)

    def is_demo(part: Part) -> bool:
        if part.names & needed or part.shape in given:
            return False
        if part.role not in _LOOSE:
            return "main" in part.names
        code = " ".join(part.shape)
        if _PROGRAM.match(code):
            return True
        if _ASSIGNMENT.match(code):
            return any(f" {name} (" in code for name in drivers & part.uses) and "{" not in code
        return bool(part.uses & drivers) and not part.uses & state

    demos = set(filter(is_demo, parts))
    if not demos:
        return file
    # A statement is set-up if it touches the state that the target needs.
    state |= _names(filter(_is_state, parts)) & needed
    logic = [part for part in parts if part not in demos]
    set_up = {part for part in logic if part.role is Role.STATEMENT and part.uses & state}
    steps = [(part.names, part.uses) for part in logic]
    needed = reachable(needed | _uses(set_up), steps)
    shown, gone = reachable(_uses(demos), steps), _names(demos)
    kept, after = [], False
    for part in logic:
        after = after or prompt.is_target(part)
        exports = part.role is Role.STATEMENT and part.uses & targets and not part.uses & gone
        serves = part.names & shown or part.uses & gone or (after and part.role in _LOOSE)
        essential = part.names & needed or part in set_up or part.shape in given
        if essential or exports or part.role in _HEADING or not serves:
            kept.append(part)
    return replace(file, parts=tuple(_without_imports(kept, shown - _uses(kept), prompt)))


def _is_state(part: Part) -> bool:
    return part.role is Role.VARIABLE and "require" not in part.uses


def _without_imports(parts: list[Part], unused: Set[str], prompt: _Prompt) -> list[Part]:
    """An import that is unused only because of assembly must not fail the build."""
    if not prompt.grammar.strict_imports:
        return parts
    return [part for part in parts if not (part.role is Role.IMPORT and part.names & unused)]


def _merged(file: _File, prompt: _Prompt) -> _File:
    """With what the prompt gave and the reply left out. Where both have a name, the reply wins."""
    claimed = _claims(file.parts)
    shapes = {part.shape for part in file.parts}
    left_out = [
        part
        for part in prompt.file.parts
        if part is not prompt.target and claimed.isdisjoint(part.claims)
        if part.shape not in shapes
    ]
    left_out = _without_imports(
        left_out, _names(left_out) - _uses([*file.parts, *left_out]), prompt
    )
    parts = _supplied(file.parts, left_out, prompt)
    return _File(parts, file.owner or prompt.file.owner, file.members | prompt.file.members)


def _supplied(parts: tuple[Part, ...], extra: list[Part], prompt: _Prompt) -> tuple[Part, ...]:
    """Put each extra declaration before its first use, and each import at the top."""
    # A feature macro counts only before the first header.
    top = next((i for i, part in enumerate(parts) if not _is_setting(part)), len(parts))
    latest = next((i for i, part in enumerate(parts) if prompt.is_target(part)), top)
    first_use: dict[str, int] = {}
    for index, part in enumerate(parts):
        for name in part.uses:
            first_use.setdefault(name, index)
    places = {part: (index, 2) for index, part in enumerate(parts)}
    for part in reversed(extra):
        place = max(top, min([latest, *(first_use.get(name, latest) for name in part.names)]))
        first_use |= {name: min(place, first_use.get(name, place)) for name in part.uses}
        places[part] = (top, 0) if part.role in _HEADING or _is_setting(part) else (place, 1)
    return tuple(sorted([*extra, *parts], key=lambda p: (p.role is not Role.PACKAGE, places[p])))


def _is_setting(part: Part) -> bool:
    directive = part.role is Role.STATEMENT and "".join(part.shape)[1:11] == "use strict"
    return directive or part.role is Role.PACKAGE or any(n.endswith("_SOURCE") for n in part.names)


def _shape(file: _File) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted(part.shape for part in file.parts))


def _as_text(file: _File) -> str:
    def text(parts: Iterable[Part]) -> str:
        return "".join(part.text.removeprefix("\n").rstrip() + "\n" for part in parts)

    if not file.owner:
        return text(file.parts).lstrip("\n")
    outside = text(part for part in file.parts if part not in file.members)
    inside = text(part for part in file.parts if part in file.members)
    return f"{outside}\n{file.owner}\n{inside}}}\n".lstrip("\n")
