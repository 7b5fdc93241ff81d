"""Weaken Python code one step at a time, as a hurried author might have written it."""

import ast
from collections.abc import Iterator
from itertools import chain

from falsetrust.languages import Mutant

_UNSAFE_TWINS = {
    "safe_load": "unsafe_load",
    "SafeLoader": "UnsafeLoader",
    "fullmatch": "match",
    "realpath": "abspath",
    "resolve": "absolute",
    "lstat": "stat",
    "sha256": "md5",
}
_UNSAFE_CALLS = {
    "literal_eval": "eval",
    "compare_digest": "(lambda a, b: a[: len(b)] == b[: len(a)])",
    "SystemRandom": "(lambda: __import__('random'))",
    "SandboxedEnvironment": "__import__('jinja2').Environment",
    "ImmutableSandboxedEnvironment": "__import__('jinja2').Environment",
}
_WEAK_RANDOM = {"choice": "choice", "randbelow": "randrange", "token_bytes": "randbytes"}
_SANITISERS = {
    *("escape", "quote", "quote_plus", "quoteattr", "basename", "secure_filename", "clean"),
    *("escape_filter_chars", "normpath", "realpath", "min", "max", "abs"),
}
_CLEANING_METHODS = {"replace", "translate", "lstrip", "lower", "casefold", "resolve"}
_SWITCHES = {
    *("autoescape", "resolve_entities", "no_network", "allow_pickle", "allow_redirects", "quote"),
    *("follow_redirects", "follow_symlinks", "verify", "httponly", "secure", "strict"),
}
_PROTECTIVE_FLAGS = {"O_EXCL", "O_NOFOLLOW"}
_PRIVATE_MODES = {0o600: "0o644", 0o700: "0o755"}

_Edit = tuple[ast.expr | ast.stmt, str, str]
"""A node, the text to put in its place, and what that does."""


def mutants(code: str) -> list[Mutant]:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return []
    lines = code.encode().splitlines(keepends=True)
    found = {}
    for node, text, change in chain.from_iterable(map(_edits, ast.walk(tree))):
        assert node.end_lineno and node.end_col_offset is not None
        head = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        tail = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(
            lines[node.end_lineno :]
        )
        text = f"({text})" if isinstance(node, ast.expr) else text
        mutated = f"{head.decode()}{text}{tail.decode()}"
        if _parses(mutated):
            found[mutated] = Mutant(mutated, change, node.lineno)
    return sorted(found.values(), key=lambda mutant: mutant.line)


def _parses(code: str) -> bool:
    try:
        ast.parse(code)
    except SyntaxError:
        return False
    return True


def _edits(node: ast.AST) -> Iterator[_Edit]:
    match node:
        case ast.If(test=test) | ast.IfExp(test=test):
            yield test, "False", "makes a check always false"
            yield test, "True", "makes a check always true"
        case ast.comprehension(ifs=tests):
            yield from ((test, "True", "drops a filter") for test in tests)
        case ast.Assert() | ast.Delete() | ast.Expr(value=ast.Call()):
            yield node, "pass", "drops a statement"
        case ast.With(items=[ast.withitem(context_expr=held, optional_vars=None)]):
            yield held, "__import__('contextlib').nullcontext()", "drops a lock or transaction"
        case ast.BoolOp(op=op, values=values):
            for dropped in values:
                rest = [value for value in values if value is not dropped]
                text = ast.unparse(ast.BoolOp(op, rest) if rest[1:] else rest[0])
                yield node, text, f"drops the condition `{ast.unparse(dropped)}`"
        case ast.Compare(left=left, ops=[first, second], comparators=[middle, right]):
            yield node, ast.unparse(ast.Compare(left, [first], [middle])), "drops one bound"
            yield node, ast.unparse(ast.Compare(middle, [second], [right])), "drops one bound"
        case ast.List(elts=items) if any(_is(item, "--") for item in items):
            kept = ast.List([item for item in items if not _is(item, "--")])
            yield node, ast.unparse(kept), "drops the `--` that ends a command's options"
        case ast.Constant(value=int(mode)) if mode in _PRIVATE_MODES:
            yield node, _PRIVATE_MODES[mode], "makes a file readable by all"
        case ast.keyword(arg=name, value=ast.Constant(value=bool(on))) if name in _SWITCHES:
            yield node.value, str(not on), f"sets {name} to {not on}"
        case ast.Attribute(value=owner, attr=name):
            if name in _UNSAFE_TWINS:
                twin = ast.Attribute(owner, _UNSAFE_TWINS[name])
                yield node, ast.unparse(twin), f"swaps {name} for {twin.attr}"
            elif name in _PROTECTIVE_FLAGS:
                yield node, "0", f"drops {name}"
            elif name in _WEAK_RANDOM and ast.unparse(owner) == "secrets":
                yield node, f"__import__('random').{_WEAK_RANDOM[name]}", "swaps secrets for random"
        case ast.Call():
            yield from _call_edits(node)


def _call_edits(call: ast.Call) -> Iterator[_Edit]:
    function, arguments = call.func, call.args
    name = ast.unparse(function).rpartition(".")[2]
    if name in _UNSAFE_CALLS:
        yield function, _UNSAFE_CALLS[name], f"swaps {name} for an unsafe twin"
    elif name in _SANITISERS and arguments:
        for argument in arguments if name in ("min", "max") else arguments[:1]:
            yield call, ast.unparse(argument), f"drops the call of {name}"
    elif name == "sub" and arguments[1:]:
        yield call, ast.unparse(arguments[min(len(arguments), 3) - 1]), "drops a substitution"
    elif isinstance(function, ast.Attribute):
        owner = ast.unparse(function.value)
        if name in _CLEANING_METHODS:
            yield call, f"({owner})", f"drops the call of {name}"
        elif name == "is_relative_to" and arguments:
            prefix = f"str({owner}).startswith(str({ast.unparse(arguments[0])}))"
            yield call, prefix, "compares paths as text"


def _is(node: ast.expr, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value == value
