"""Tell a module's logic from the statements that only show it off.

A demo would run when the tests import the module, and crash, block or leave files behind.
Whatever is not shown to be a demo is logic, and stays.
"""

import ast
import re
from collections.abc import Iterable

from falsetrust.verify.assembly.prompt import Prompt
from falsetrust.verify.assembly.statements import Statement, reachable, root_name

_DEMO_WORDS = re.compile(r"\b(?:examples?|usage|demo\w*|test(?:s|ing)?|try it)\b", re.IGNORECASE)
_MAIN_GUARD = re.compile(r"""if\W*__name__\s*==\s*['"]""")
_SERVING = {"serve_forever", "mainloop", "run_forever", "run_simple", "run_app"}
_SERVER = re.compile(r"(?:\w+_)?(?:app|application|server)|uvicorn|socketio")
_TEST_RUNNERS = {"unittest", "pytest", "doctest"}


def starts_program(statement: Statement) -> bool:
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
    return starts_program(statement) or calls_target(statement, drivers)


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
