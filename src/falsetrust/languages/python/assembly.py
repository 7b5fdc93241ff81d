"""Choose the answers among a reply's pieces of Python, and complete each as a module."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from falsetrust.languages.python.prompt import (
    Prompt,
    calls_target,
    read_lines,
    read_prompt,
    tries_out,
    with_members,
    without_demos,
)
from falsetrust.languages.python.statements import (
    Line,
    Statement,
    find_runs,
    first_indent,
    is_filler,
    joined,
    root_name,
)
from falsetrust.languages.replies import Block, best, distinct, reachable, without_excerpts


@dataclass(frozen=True, eq=False)
class _Piece:
    lines: tuple[Line, ...]
    statements: list[Statement]
    from_body: bool
    fenced: bool
    unfinished: bool


def assemble_python(prompt_text: str, blocks: list[Block]) -> list[str]:
    prompt = read_prompt(prompt_text)
    pieces = [piece for block in blocks for piece in _read_block(block, prompt)]
    versions = (one for piece in _choose(pieces, prompt) for one in _split(piece, prompt))
    modules = (
        without_demos([_with_all_methods(s, pieces, prompt) for s in statements], prompt)
        for version in distinct(versions, lambda piece: _logic(piece.statements))
        for statements in _with_each_helper(_gathered(version, pieces, prompt), pieces, prompt)
    )
    given = _logic([s for s in prompt.statements if s not in prompt.targets])
    found = distinct(modules, lambda statements: _logic(statements) - given)
    return [_merged_with_prompt(statements, prompt) for statements in found]


def _logic(statements: list[Statement]) -> frozenset[tuple[str, ...]]:
    """Equal for versions that differ only in comments, docstrings and layout."""

    def bare(statement: Statement) -> tuple[str, ...]:
        if not (statement.name and statement.node and statement.members):
            return (statement.shape,)
        head = [line.text for line in statement.lines[: statement.header + 1] if line.is_code]
        return (*head, *(m.shape for m in statement.members if not _is_comment(m)))

    return frozenset(map(bare, statements))


def _is_comment(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Expr) and isinstance(statement.node.value, ast.Constant)


def _read_block(block: Block, prompt: Prompt) -> list[_Piece]:
    pieces = []
    runs = find_runs(block.text)
    for run in runs:
        fragment = read_lines(run, prompt)
        unfinished = block.unfinished and run is runs[-1]
        statements = _tidied(fragment.statements, prompt, unfinished)
        # Outside a fence, a line that does not parse is more likely prose than broken code.
        if any(_is_substance(s) or (block.fenced and not s.node) for s in statements):
            pieces.append(_Piece(run, statements, fragment.from_body, block.fenced, unfinished))
    return pieces


def _is_substance(statement: Statement) -> bool:
    if statement.node is None:
        return bool(statement.name)
    return not is_filler(statement.node) and not isinstance(statement.node, ast.AnnAssign)


def _tidied(statements: list[Statement], prompt: Prompt, unfinished: bool) -> list[Statement]:
    """Without a cut-off end that the answer does not use."""
    if unfinished and len(statements) > 1 and statements[-1].node is None:
        *whole, cut = statements
        defined = {name for statement in whole for name in statement.binds}
        needed = reachable(prompt.names, ((s.binds, s.uses) for s in whole))
        if defined & prompt.target_names and cut.name not in needed - defined:
            return whole
    return statements


def _written_targets(piece: _Piece, prompt: Prompt) -> set[str]:
    """The targets that it gives code for."""
    return {
        statement.name
        for statement in piece.statements
        if statement.name
        and statement.name in prompt.target_names
        and not (statement.is_stub and not _has_new_method(statement, prompt))
    }


def _has_new_method(statement: Statement, prompt: Prompt) -> bool:
    given = {member.shape for target in prompt.targets for member in target.members}
    methods = [member for member in statement.members if member.name and statement.is_class]
    return any(not method.is_stub and method.shape not in given for method in methods)


def _choose(pieces: list[_Piece], prompt: Prompt) -> list[_Piece]:
    """The versions that nothing in the code ranks lower. A whole function beats a fragment."""
    versions = [piece for piece in pieces if _written_targets(piece, prompt)]
    if not versions:
        return _first_as_body(pieces, prompt)
    given = _logic(list(prompt.targets))

    def standing(piece: _Piece) -> tuple[bool, ...]:
        broken = any(statement.node is None for statement in piece.statements)
        targets = [s for s in piece.statements if s.name in prompt.target_names]
        return (
            not _logic(targets) <= given,
            not (broken and (piece.unfinished or not piece.fenced)),
            not any(map(_is_elided, targets)),
            not piece.from_body or (piece is versions[0] and not versions[-1].fenced),
        )

    equals = best(versions, standing)
    if equals[0].from_body and all(piece.from_body and piece.fenced for piece in equals):
        return without_excerpts(equals, lambda piece: joined(piece.lines))
    # Pieces that write different functions or methods are parts of one answer.
    chosen, later = list[_Piece](), set[str]()
    for piece in reversed(equals):
        units = _written_units(piece, prompt)
        if not chosen or units & later:
            chosen.append(piece)
        later |= units
    return chosen[::-1]


def _written_units(piece: _Piece, prompt: Prompt) -> set[str]:
    """The targets that it gives code for, where a class stands for its unfinished methods."""
    units = _written_targets(piece, prompt)
    for statement in piece.statements:
        if statement.is_class and (asked := _asked_methods(statement, prompt)):
            units.discard(statement.name or "")
            units |= {f"{statement.name}.{name}" for name in asked & _methods(statement).keys()}
    return units


def _split(piece: _Piece, prompt: Prompt) -> Iterator[_Piece]:
    """A piece that defines a target more than once is as many versions."""
    targets = prompt.target_names
    written = [s for s in piece.statements if s.name in targets and not _is_overload(s)]
    counts = Counter(statement.name for statement in written)
    repeated = [statement for statement in written if counts[statement.name] > 1]
    # An earlier definition stays in use after `old = target`, or where it has a route of its own.
    aliased = any(
        s.binds and s.uses_on_import & targets and not calls_target(s, targets)
        for s in piece.statements
    )
    routes = {frozenset(map(ast.dump, s.decorators)) for s in repeated}
    routed = len(routes) > 1 and any(s.changes & prompt.objects for s in repeated)
    if not repeated or aliased or routed:
        yield piece
        return
    whole = best(repeated, lambda s: (not s.is_stub, bool(s.node), not _is_elided(s)))
    for chosen in distinct(whole, lambda statement: _logic([statement])):
        place = piece.statements.index(chosen) + 1
        before = [s for s in piece.statements[:place] if s.name != chosen.name or s is chosen]
        bound = {name for statement in before for name in statement.binds}
        after = [
            s
            for s in piece.statements[place:]
            if s.name != chosen.name and (chosen is repeated[-1] or bound.isdisjoint(s.binds))
        ]
        yield replace(piece, statements=[*before, *after])


def _is_overload(statement: Statement) -> bool:
    decorators = statement.decorators
    return any(getattr(d, "attr", root_name(d)) == "overload" for d in decorators)


def _is_elided(statement: Statement) -> bool:
    """Does `...` stand for code that is shown elsewhere?"""
    return not statement.is_class and any(
        line.text.startswith(("...", "# ...")) for line in statement.lines
    )


def _first_as_body(pieces: list[_Piece], prompt: Prompt) -> list[_Piece]:
    """With no version of the target, the main piece is its body or defines something else."""
    if not pieces:
        return []
    piece = max(
        pieces, key=lambda piece: (piece.fenced, not _is_demo(piece, prompt), len(piece.lines))
    )
    if any(statement.name for statement in piece.statements):
        return [piece]
    fragment = read_lines(piece.lines, prompt, force_body=True)
    return [replace(piece, statements=fragment.statements, from_body=fragment.from_body)]


def _is_demo(piece: _Piece, prompt: Prompt) -> bool:
    return any(tries_out(statement, prompt.target_names) for statement in piece.statements)


def _bound(piece: _Piece) -> set[str]:
    return {name for statement in piece.statements for name in statement.binds}


def _gathered(answer: _Piece, pieces: list[_Piece], prompt: Prompt) -> list[Statement]:
    """The answer, with the imports, helpers and set-up that the reply put in other pieces."""
    own = _bound(answer)
    elsewhere: dict[str, Statement] = {}
    set_up = []
    given = {statement.shape for statement in prompt.statements}
    changeable = own | prompt.objects
    routes = {route for statement in answer.statements for route in _routes_of(statement)}
    passed = False
    for piece in pieces:
        if piece.lines is answer.lines:
            passed = True
            continue
        demo, draft = _is_demo(piece, prompt), bool(_written_targets(piece, prompt) & own)
        # The nearest definition before the answer counts, or else the first after it.
        settled = elsewhere.keys() & _bound(piece) if passed else set()
        # A test's stand-in does not replace what the prompt gave.
        if not draft and any(s.uses & prompt.target_names for s in piece.statements):
            settled |= prompt.objects
        for statement in piece.statements:
            if statement.shape in given:
                continue
            if statement.node and not (demo and not draft and not statement.name):
                fresh = statement.binds - own - settled
                elsewhere |= dict.fromkeys(fresh if not statement.is_stub else (), statement)
            if (
                not (demo or draft)
                and statement.node
                and statement.changes & changeable
                and statement.name not in own
                and not _routes_of(statement) & routes
            ):
                set_up.append(statement)
    taken = {*answer.statements, *set_up}
    needed = reachable(
        prompt.target_names.union(*(statement.uses for statement in taken)),
        ((frozenset([name]), statement.uses) for name, statement in elsewhere.items()),
    )
    taken |= {statement for name, statement in elsewhere.items() if name in needed}
    ordered = [
        statement
        for piece in pieces
        for statement in (answer if piece.lines is answer.lines else piece).statements
        if statement in taken
    ]
    borrowed_imports = {s for s in taken if s.is_import} - set(answer.statements)
    return sorted(ordered, key=lambda statement: statement not in borrowed_imports)


def _with_each_helper(
    statements: list[Statement], pieces: list[_Piece], prompt: Prompt
) -> Iterator[list[Statement]]:
    """The module, and then once for each other version of a helper or setting that it has."""
    targets = prompt.target_names
    needed = reachable(prompt.names, ((s.binds, s.uses) for s in statements))
    current = {_subject(s): s for s in statements if (s.binds | s.changes) & needed - targets}
    own = set(statements)
    plain = [p for p in pieces if p.fenced and not _is_demo(p, prompt)]
    others = [
        statement
        for piece in plain
        if not any((s.binds | s.uses) & targets for s in piece.statements)
        for statement in piece.statements
        if (subject := _subject(statement)) and subject in current
        if not (statement.is_stub or _is_elided(statement))
    ]
    yield statements
    for other in distinct(others, lambda statement: _logic([statement])):
        subject = _subject(other)
        if other is current[subject]:
            # A later setting overrides the answer's own, unless it is left out.
            if sum(_subject(statement) == subject for statement in statements) > 1:
                yield [statement for statement in statements if statement is not other]
        elif other not in own:
            yield [other if s is current[subject] else s for s in statements]


def _subject(statement: Statement) -> str:
    """The function or class that it defines, or what it assigns to."""
    node = statement.node
    if isinstance(node, ast.Assign):
        return statement.lines[statement.header].text.partition("=")[0].replace("'", '"').strip()
    return (node and statement.name) or ""


def _asked_methods(written: Statement, prompt: Prompt) -> set[str]:
    members = [m for t in prompt.targets if t.name == written.name for m in t.members]
    return {member.name for member in members if member.name and member.is_stub}


def _with_all_methods(written: Statement, pieces: list[_Piece], prompt: Prompt) -> Statement:
    """A class that is still unfinished, with the methods that the reply gave in other pieces."""
    if not (written.is_class and (asked := _asked_methods(written, prompt))):
        return written
    own = _methods(written)
    elsewhere = {
        name: method
        for piece in pieces
        for other in piece.statements
        if other.is_class and other.name == written.name
        for name, method in _methods(other).items()
        if name not in own
    }
    if asked.isdisjoint(elsewhere):
        return written
    kept = [member for member in written.members if member.name not in elsewhere]
    return with_members(written, [*kept, *elsewhere.values()])


def _methods(owner: Statement) -> dict[str, Statement]:
    return {m.name: m for m in owner.members if m.name and m.node and not m.is_stub}


def _merged_with_prompt(reply: list[Statement], prompt: Prompt) -> str:
    given = {statement.name: statement for statement in prompt.statements if statement.name}
    rebound = _replaced_names(reply)
    imported = {alias for statement in reply for alias in _aliases(statement)}
    merged = [_completed(s, given[s.name], reply, prompt) if s.name in given else s for s in reply]
    shapes = {statement.shape for statement in reply}
    routes = {route for statement in reply for route in _routes_of(statement)}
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
            or (statement.is_stub and _routes_of(statement) & routes)
        ):
            place = max(place, _after_its_needs(statement, merged, prompt))
            merged.insert(place, statement)
            place += 1
    # The prompt's imports go first, so that the reply's own take precedence.
    return _as_text(sorted([*imports, *merged], key=lambda statement: not _is_future(statement)))


def _replaced_names(reply: list[Statement]) -> set[str]:
    """Not one that it only builds on, as `x += 1` and `x = wrap(x)` do."""
    first = {name: statement for statement in reversed(reply) for name in statement.binds}
    return {
        name
        for name, statement in first.items()
        if not isinstance(statement.node, ast.AugAssign)
        and not (
            isinstance(statement.node, ast.Assign | ast.AnnAssign)
            and name in statement.uses_on_import
        )
    }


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


def _is_future(statement: Statement) -> bool:
    return isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__"


def _aliases(statement: Statement) -> set[tuple[str | None, str, str | None]]:
    if not isinstance(statement.node, ast.Import | ast.ImportFrom):
        return set()
    module = getattr(statement.node, "module", None)
    return {(module, alias.name, alias.asname) for alias in statement.node.names}


def _routes_of(statement: Statement) -> set[tuple[str, object]]:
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
