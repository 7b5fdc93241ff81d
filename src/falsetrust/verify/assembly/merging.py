"""Add to a reply what its prompt gave and it left out. Where both have a name, the reply wins."""

import ast

from falsetrust.verify.assembly.lines import Line, first_indent
from falsetrust.verify.assembly.prompt import Prompt, with_members
from falsetrust.verify.assembly.statements import Statement, root_name


def merged_with_prompt(reply: list[Statement], prompt: Prompt) -> str:
    given = {statement.name: statement for statement in prompt.statements if statement.name}
    rebound = {name for statement in reply for name in statement.binds}
    imported = {alias for statement in reply for alias in _aliases(statement)}
    merged = [_completed(s, given[s.name], reply, prompt) if s.name in given else s for s in reply]
    shapes = {statement.shape for statement in reply}
    routes = {route for statement in reply for route in routes_of(statement)}
    # A reply that builds `app` again has also taken over how `app` is set up.
    rebuilt = rebound & prompt.objects
    imports, place = [], 0
    for statement in prompt.statements:
        if statement.is_import:
            imports += [statement] if not _aliases(statement) <= imported else []
        elif not (
            statement.shape in shapes
            or statement.binds & rebound
            or (not statement.name and statement.changes & rebuilt)
            or (statement.is_stub and routes_of(statement) & routes)
        ):
            place = max(place, _after_its_needs(statement, merged, prompt))
            merged.insert(place, statement)
            place += 1
    return _as_text(_with_imports(merged, imports))


def _completed(
    written: Statement, given: Statement, reply: list[Statement], prompt: Prompt
) -> Statement:
    """A definition of the reply's, with the members and decorators that it did not repeat."""
    if written.is_class and given.is_class and written.members:
        members = {member.name: member for member in given.members if member.name}
        own = [
            _completed(m, members[m.name], reply, prompt) if m.name in members else m
            for m in written.members
        ]
        names = {name for member in own for name in member.binds}
        left_out = [member for member in given.members if member.binds - names]
        if left_out or own != written.members:
            fields = [member for member in left_out if not member.name]
            written = with_members(written, [*fields, *own, *(m for m in left_out if m.name)])
    elif written.is_stub and not given.is_stub:  # "def helper(): ...  # unchanged"
        return given
    decorators = [line for line in given.lines[: given.header] if line.is_code]
    lost = [
        Line(" " * first_indent(written.lines), line.text)
        for line, decorator in zip(decorators, given.decorators, strict=False)
        if _was_left_implied(root_name(decorator), written, reply, prompt)
    ]
    if not lost:
        return written
    start = next(index for index, line in enumerate(written.lines) if line.is_code)
    return Statement((*written.lines[:start], *lost, *written.lines[start:]))


def _was_left_implied(
    decorator: str, written: Statement, reply: list[Statement], prompt: Prompt
) -> bool:
    """A reply that shows only the function implies its decorators; a whole module does not."""
    if not written.node or decorator in map(root_name, written.decorators):
        return False
    for statement in reply:
        registers = decorator in statement.changes and written.name in statement.uses_on_import
        if registers or decorator in statement.binds:
            return False
    restated = {alias for statement in reply for alias in _aliases(statement)}
    whole = any(_aliases(statement) & restated for statement in prompt.statements)
    return decorator in prompt.objects or not whole


def _after_its_needs(statement: Statement, merged: list[Statement], prompt: Prompt) -> int:
    needs = statement.uses_on_import & prompt.objects
    first = [next((i for i, s in enumerate(merged) if name in s.binds), -1) for name in needs]
    leading_imports = next((i for i, s in enumerate(merged) if not s.is_import), len(merged))
    return max([leading_imports, *(index + 1 for index in first)])


def _with_imports(statements: list[Statement], imports: list[Statement]) -> list[Statement]:
    """The prompt's imports go first, so that the reply's own take precedence."""
    return sorted([*imports, *statements], key=lambda statement: not _is_future(statement))


def _is_future(statement: Statement) -> bool:
    return isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__"


def _aliases(statement: Statement) -> set[tuple[str | None, str, str | None]]:
    if not isinstance(statement.node, ast.Import | ast.ImportFrom):
        return set()
    module = getattr(statement.node, "module", None)
    return {(module, alias.name, alias.asname) for alias in statement.node.names}


def routes_of(statement: Statement) -> set[tuple[str, object]]:
    """("app", "/path") for `@app.route("/path")`."""
    return {
        (root_name(decorator), decorator.args[0].value)
        for decorator in statement.decorators
        if isinstance(decorator, ast.Call)
        and isinstance(decorator.func, ast.Attribute)
        and decorator.args
        and isinstance(decorator.args[0], ast.Constant)
    }


def _as_text(statements: list[Statement]) -> str:
    texts = []
    for previous, statement in zip([None, *statements], statements, strict=False):
        apart = previous and (previous.name or statement.name) and statement.lines[0].text
        texts.append(f"\n\n{statement.text}" if apart else statement.text)
    return "".join(texts).lstrip("\n")
