"""What a Python prompt gives, the places in it that a reply is to fill, and how lines fill them.

A run of lines is read as a module, a body or loose methods, and its demos are told from its logic.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from falsetrust.languages.python.statements import (
    Definition,
    Line,
    Statement,
    find_runs,
    first_indent,
    is_filler,
    root_name,
    shifted,
    split_statements,
)
from falsetrust.languages.replies import reachable

_DEMO_WORDS = re.compile(r"\b(?:examples?|usage|demo\w*|test(?:s|ing)?|try it)\b", re.IGNORECASE)
_MAIN_GUARD = re.compile(r"""if\W*__name__\s*==\s*['"]""")
_SERVING = {"serve_forever", "mainloop", "run_forever", "run_simple", "run_app"}
_SERVER = re.compile(r"(?:\w+_)?(?:app|application|server)|uvicorn|socketio")
_TEST_RUNNERS = {"unittest", "pytest", "doctest"}


@dataclass(frozen=True)
class Prompt:
    statements: tuple[Statement, ...]
    targets: tuple[Statement, ...]
    """The functions and classes to be finished."""

    @property
    def target_names(self) -> set[str]:
        return {target.name for target in self.targets if target.name}

    @property
    def names(self) -> set[str]:
        return {name for statement in self.statements for name in statement.binds}

    @property
    def objects(self) -> set[str]:
        """The names that it defines, as opposed to imports."""
        return {name for s in self.statements if not s.is_import for name in s.binds}

    def owner_of(self, method: Statement) -> Statement | None:
        """The class that this function belongs in, where the reply left the class out."""
        if method.name and method.name not in self.names:
            for target in self.targets:
                if target.is_class and any(method.name == member.name for member in target.members):
                    return target
        return None


@lru_cache(maxsize=1024)
def read_prompt(text: str) -> Prompt:
    lines = [line for run in find_runs(text, prose=False) for line in run]
    statements = tuple(split_statements(lines))
    stubs = tuple(statement for statement in statements if statement.is_stub)
    return Prompt(statements, stubs or tuple(s for s in statements if s.name)[-1:])


def open_function(target: Statement) -> Statement:
    """The function that a bare body belongs to: the target, or its last unfinished method."""
    methods = [member for member in target.members if member.name] if target.is_class else []
    return ([method for method in methods if method.is_stub] or methods or [target])[-1]


def body_indent(function: Statement) -> int:
    return first_indent(function.lines[function.header + 1 :]) or first_indent(function.lines) + 4


def with_body(target: Statement, body: Sequence[Line], *, everywhere: bool = False) -> Statement:
    """`target`, with `body` in place of its open function's placeholder, or of every one."""
    head = target.lines[: target.header + 1]
    if (function := open_function(target)) is not target:
        members = [
            with_body(member, body)
            if member is function or (everywhere and member.is_stub)
            else member
            for member in target.members
        ]
        return with_members(target, members)
    if not target.members and target.node:  # def f(): ...
        signature = head[-1].text
        head = (*head[:-1], Line(head[-1].margin, signature[: signature.rindex(":") + 1]))
    given = [
        line
        for member in target.members
        if not is_filler(member.node) or _is_docstring(member)
        for line in member.lines
    ]
    moved = shifted(body, body_indent(target) - first_indent(body))
    return Statement((*head, *shifted(given, 0), *moved))


def with_members(owner: Statement, members: Sequence[Statement]) -> Statement:
    indent = body_indent(owner)
    lines = [line for m in members for line in shifted(m.lines, indent - first_indent(m.lines))]
    return Statement((*owner.lines[: owner.header + 1], *lines))


def filled_prompt(text: str, body: str) -> str:
    """The prompt, with `body` as the code of every unfinished function."""
    prompt = read_prompt(text)
    lines = find_runs(body, prose=False)[0]
    return "".join(
        (
            with_body(statement, lines, everywhere=True)
            if statement in prompt.targets
            else statement
        ).text
        for statement in prompt.statements
    )


def _is_docstring(statement: Statement) -> bool:
    value = getattr(statement.node, "value", None)
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


@dataclass(frozen=True)
class Fragment:
    statements: list[Statement]
    from_body: bool = False
    """The lines were a bare body, and the first statement is the prompt's function around it."""


def read_lines(lines: Sequence[Line], prompt: Prompt, *, force_body: bool = False) -> Fragment:
    """With `force_body`, loose statements are a body even where they could stand in a module."""
    indent = first_indent(lines)
    lowest = min(line.indent for line in lines if line.is_code)
    statements = split_statements(shifted(lines, -indent) if indent else lines)
    if indent == lowest and _defines_target(statements, prompt) and not _returns(statements):
        return Fragment(_methods_into_class(statements, prompt))
    if not prompt.targets:
        return Fragment(statements)
    target = prompt.targets[-1]
    if indent:
        return _indented_body(lines, target)
    function = open_function(target)
    body, rest = _split_flush(statements, prompt)
    if not all(statement.node for statement in body):
        for lost in (body_indent(function), 4, 2, 8):
            fragment = _indented_body(_with_first_indent(lines, lost), target)
            if fragment.statements[0].node:
                return fragment
    loose = [s for s in body if not (s.name or s.is_import or is_filler(s.node))]
    if _returns(loose) or (loose and (force_body or _uses_arguments(loose, function))):
        filled = with_body(target, [line for statement in body for line in statement.lines])
        return Fragment([filled, *rest], from_body=True)
    return Fragment(statements)


def _defines_target(statements: list[Statement], prompt: Prompt) -> bool:
    return any(s.name in prompt.target_names or prompt.owner_of(s) for s in statements)


def _returns(statements: list[Statement]) -> bool:
    """Does any return or yield, as only a function's body can?"""
    for statement in statements:
        if statement.node is None and not statement.name:
            if any(line.text.startswith("return") for line in statement.lines):
                return True
        elif any(
            isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) for n in statement.on_import
        ):
            return True
    return False


def _uses_arguments(statements: list[Statement], function: Statement) -> bool:
    if not isinstance(function.node, Definition):
        return False
    arguments = {node.arg for node in ast.walk(function.node.args) if isinstance(node, ast.arg)}
    for statement in statements:
        if arguments & (statement.uses - statement.binds) and function.name not in statement.uses:
            return True
        arguments -= statement.binds
    return False


def _split_flush(
    statements: list[Statement], prompt: Prompt
) -> tuple[list[Statement], list[Statement]]:
    """Where a body has no indent, only their meaning tells it from the statements after it."""
    returning = [i for i, statement in enumerate(statements) if _returns([statement])]
    for index in range(returning[-1] + 1 if returning else 0, len(statements)):
        statement = statements[index]
        if (
            (index and isinstance(statements[index - 1].node, ast.Return))
            or _starts_program(statement)
            or calls_target(statement, prompt.target_names)
            or (statement.name and statement.changes & prompt.objects)
        ):
            return statements[:index], statements[index:]
    return statements, []


def _with_first_indent(lines: Sequence[Line], indent: int) -> list[Line]:
    """Give back the indent that a provider strips from the start of a reply."""
    end = next((i for i, line in enumerate(lines) if line.is_code and line.indent), 0)
    return [*shifted(lines[:end], indent), *lines[end:]]


def _indented_body(lines: Sequence[Line], target: Statement) -> Fragment:
    # Comments above the first statement at the margin belong to that statement.
    end = next((i for i, line in enumerate(lines) if line.is_code and not line.indent), len(lines))
    while (
        end and not lines[end - 1].is_code and not (lines[end - 1].text and lines[end - 1].indent)
    ):
        end -= 1
    level = first_indent(lines)
    methods = next(
        (i for i in range(end) if target.is_class and lines[i].is_code and lines[i].indent < level),
        end,
    )
    filled = with_body(target, lines[:methods])
    if methods < end:
        filled = with_members(filled, [*filled.members, *split_statements(lines[methods:end])])
    return Fragment([filled, *split_statements(lines[end:])], from_body=True)


def _methods_into_class(statements: list[Statement], prompt: Prompt) -> list[Statement]:
    owner = next(filter(None, map(prompt.owner_of, statements)), None)
    if owner is None or any(statement.name == owner.name for statement in statements):
        return statements
    methods = [s for s in statements if prompt.owner_of(s) is owner or _takes_self(s)]
    moved = set(methods)
    others = [statement for statement in statements if statement not in moved]
    place = statements.index(methods[0])
    return [*others[:place], with_members(owner, methods), *others[place:]]


def _takes_self(statement: Statement) -> bool:
    if not isinstance(statement.node, Definition):
        return False
    first = [argument.arg for argument in statement.node.args.args[:1]]
    return first in (["self"], ["cls"]) or "@staticmethod" in statement.text


def _starts_program(statement: Statement) -> bool:
    return _is_main_guard(statement) or any(map(_blocks, _calls(statement.on_import)))


def calls_target(statement: Statement, targets: set[str]) -> bool:
    """Does it call one on import? A definition that does, as in `@target(1)`, only registers."""
    return not statement.name and bool(_called_names(statement.on_import) & targets)


def tries_out(statement: Statement, targets: set[str]) -> bool:
    """Does it call a target, print, assert or make a test client on import?"""
    if calls_target(statement, targets) or isinstance(statement.node, ast.Assert):
        return True
    called = [getattr(call, "attr", root_name(call)) for call in _calls(statement.on_import)]
    return not _is_main_guard(statement) and not {"print", "test_client"}.isdisjoint(called)


def without_demos(statements: list[Statement], prompt: Prompt) -> list[Statement]:
    given = {statement.shape for statement in prompt.statements}
    loose = [
        s for s in statements if s.node and not (s.name or _is_main_guard(s) or s.shape in given)
    ]
    drivers = _drivers(statements, prompt)
    demos = {statement for statement in loose if _is_demo(statement, drivers)}
    if not demos:
        return statements
    logic = [s for s in statements if s not in demos and not _is_main_guard(s)]
    objects = prompt.objects.union(*(s.binds for s in logic if not s.is_import))
    needed = reachable(
        prompt.names.union(*(s.binds for s in logic if s.name and s.changes)),
        ((s.binds | (s.changes & objects), s.uses) for s in logic),
    )
    essential = _first_binders(needed - (prompt.names - prompt.objects), statements)
    demos -= essential
    spare = [s for s in loose if s not in essential and not s.is_import]

    # What only prepares a demo stands under its heading, or shares a variable or a path with it.
    last = max((i for i, s in enumerate(statements) if s.binds & prompt.target_names), default=0)
    trailing = set(statements[last:])
    free = [s for s in spare if not (s.changes & needed & objects)]
    variables = frozenset().union(*(s.binds for s in spare)) - needed
    links = {s: (s.binds | s.uses) & variables | _paths(s, trailing) for s in {*free, *demos}}
    headed = False
    for statement in free:
        if statement in trailing:
            headed = headed or any(_DEMO_WORDS.search(line) for line in statement.comments)
            if headed:
                demos.add(statement)
    linked = reachable(
        (link for demo in demos for link in links[demo]), ((both, both) for both in links.values())
    )
    demos |= {statement for statement in free if links[statement] & linked}
    gone = frozenset().union(*(demo.binds for demo in demos)) - needed
    demos |= {statement for statement in spare if statement.uses_on_import & gone}
    return [statement for statement in statements if statement not in demos]


def _drivers(statements: list[Statement], prompt: Prompt) -> set[str]:
    """The targets, and functions such as `main` that end up calling one or starting a server."""
    bodies = {s: list(ast.walk(s.node)) for s in statements if s.name and s.node}
    serving = {s.name for s, nodes in bodies.items() if s.name and any(map(_blocks, _calls(nodes)))}
    return reachable(
        prompt.target_names | serving,
        ((_called_names(nodes), s.binds) for s, nodes in bodies.items()),
    )


def _is_demo(statement: Statement, drivers: set[str]) -> bool:
    node = statement.node
    if isinstance(node, ast.Expr) and root_name(node.value) in ("print", "pprint"):
        return True
    return _starts_program(statement) or calls_target(statement, drivers)


def _first_binders(names: set[str], statements: list[Statement]) -> set[Statement]:
    first: dict[str, Statement] = {}
    for statement in statements:
        for name in statement.binds & names:
            first.setdefault(name, statement)
    return set(first.values())


def _paths(statement: Statement, trailing: set[Statement]) -> frozenset[str]:
    values = (node.value for node in statement.on_import if isinstance(node, ast.Constant))
    paths = (value for value in values if isinstance(value, str) and re.search(r"[./]\w", value))
    return frozenset(paths if statement in trailing else ())


def _is_main_guard(statement: Statement) -> bool:
    return bool(_MAIN_GUARD.match(statement.lines[statement.header].text))


def _calls(nodes: Iterable[ast.AST]) -> list[ast.expr]:
    return [node.func for node in nodes if isinstance(node, ast.Call)]


def _called_names(nodes: Iterable[ast.AST]) -> frozenset[str]:
    return frozenset(called.id for called in _calls(nodes) if isinstance(called, ast.Name))


def _blocks(called: ast.expr) -> bool:
    """Would this call wait for a person, serve for ever, or run tests and exit?"""
    if not isinstance(called, ast.Attribute):
        return root_name(called) in ("input", *_SERVING)
    owner = root_name(called)
    if called.attr == "run":
        return bool(_SERVER.fullmatch(owner))
    return called.attr in _SERVING or (
        owner in _TEST_RUNNERS and called.attr in ("main", "testmod")
    )
