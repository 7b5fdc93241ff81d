"""Choose the answer among a reply's pieces of Python, and gather what it needs from the rest."""

import ast
from dataclasses import dataclass, replace

from falsetrust.verify.assembly.blocks import Block, is_aside
from falsetrust.verify.assembly.demos import DEMO_WORDS, calls_target, without_demos
from falsetrust.verify.assembly.lines import Line, find_runs
from falsetrust.verify.assembly.merging import merged_with_prompt
from falsetrust.verify.assembly.pieces import read_lines
from falsetrust.verify.assembly.prompt import Prompt, read_prompt, with_members
from falsetrust.verify.assembly.statements import Statement, is_filler, reachable


@dataclass(frozen=True, eq=False)
class _Piece:
    lines: tuple[Line, ...]
    statements: list[Statement]
    from_body: bool
    fenced: bool
    unfinished: bool
    lead: str

    @property
    def aside(self) -> bool:
        return is_aside(self.lead) or any(map(is_aside, self.statements[0].comments[:1]))


def assemble_python(prompt_text: str, blocks: list[Block]) -> str | None:
    prompt = read_prompt(prompt_text)
    pieces = [piece for block in blocks for piece in _read_block(block, prompt)]
    answer = _choose(pieces, prompt)
    if answer is None:
        return None
    gathered = [_with_all_methods(s, pieces, prompt) for s in _gathered(answer, pieces, prompt)]
    statements = without_demos(gathered, prompt)
    return merged_with_prompt(statements, prompt)


def _read_block(block: Block, prompt: Prompt) -> list[_Piece]:
    pieces = []
    runs = find_runs(block.text)
    for run in runs:
        reading = read_lines(run.lines, prompt)
        unfinished = block.unfinished and run is runs[-1]
        statements = _tidied(reading.statements, prompt, unfinished)
        # Outside a fence, a line that does not parse is more likely prose than broken code.
        if any(_is_substance(s) or (block.fenced and not s.node) for s in statements):
            lead = run.lead or block.lead * block.fenced
            piece = _Piece(run.lines, statements, reading.from_body, block.fenced, unfinished, lead)
            pieces.append(piece)
    return pieces


def _is_substance(statement: Statement) -> bool:
    if statement.node is None:
        return bool(statement.name)
    return not is_filler(statement.node) and not isinstance(statement.node, ast.AnnAssign)


def _tidied(statements: list[Statement], prompt: Prompt, unfinished: bool) -> list[Statement]:
    """Without the counter-examples beside the answer, or a cut-off end that it does not use."""
    wanted = {s.name for s in statements if not any(map(is_aside, s.comments))}
    kept = [
        s
        for s in statements
        if not (s.name in prompt.target_names & wanted and any(map(is_aside, s.comments)))
    ]
    if unfinished and len(kept) > 1 and kept[-1].node is None:
        *whole, cut = kept
        defined = {name for statement in whole for name in statement.binds}
        needed = reachable(prompt.names, ((s.binds, s.uses) for s in whole))
        if defined & prompt.target_names and cut.name not in needed - defined:
            return whole
    return kept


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


def _choose(pieces: list[_Piece], prompt: Prompt) -> _Piece | None:
    """The last version that the reply stands by. A whole function beats a loose fragment."""
    versions = [piece for piece in pieces if _written_targets(piece, prompt)]
    if not versions:
        return _first_as_body(pieces, prompt)

    def standing(piece: _Piece) -> tuple[bool, ...]:
        broken = any(statement.node is None for statement in piece.statements)
        elided = any(_is_elided(s) for s in piece.statements if s.name in prompt.target_names)
        return (
            not piece.aside,
            not (broken and (piece.unfinished or not piece.fenced)),
            not elided,
            not piece.from_body or (piece is versions[0] and not versions[-1].fenced),
        )

    best = max(map(standing, versions))
    equals = [piece for piece in versions if standing(piece) == best]
    # Bodies after the first are excerpts, quoted to be explained.
    return equals[0] if equals[0].from_body else equals[-1]


def _is_elided(statement: Statement) -> bool:
    """Does `...` stand for code that is shown elsewhere?"""
    return not statement.is_class and any(
        line.text.startswith(("...", "# ...")) for line in statement.lines
    )


def _first_as_body(pieces: list[_Piece], prompt: Prompt) -> _Piece | None:
    """With no version of the target, the main piece is its body or defines something else."""
    if not pieces:
        return None
    piece = max(
        pieces, key=lambda piece: (piece.fenced, not _is_demo(piece, prompt), len(piece.lines))
    )
    if any(statement.name for statement in piece.statements):
        return piece
    reading = read_lines(piece.lines, prompt, force_body=True)
    return replace(piece, statements=reading.statements, from_body=reading.from_body)


def _is_demo(piece: _Piece, prompt: Prompt) -> bool:
    lead = piece.lead.strip().rpartition("\n")[2]
    return bool(DEMO_WORDS.search(lead)) or any(
        calls_target(statement, prompt.target_names) for statement in piece.statements
    )


def _gathered(answer: _Piece, pieces: list[_Piece], prompt: Prompt) -> list[Statement]:
    """The answer, with the imports, helpers and set-up that the reply put in other pieces."""
    own = {name for statement in answer.statements for name in statement.binds}
    elsewhere: dict[str, Statement] = {}
    set_up = []
    others = [p for p in pieces if p.lines is not answer.lines and not p.aside]
    for piece in others:
        demo, draft = _is_demo(piece, prompt), bool(_written_targets(piece, prompt) & own)
        for statement in piece.statements:
            if statement.node and not (demo and not draft and not statement.name):
                fresh = statement.binds - own
                elsewhere |= dict.fromkeys(fresh if not statement.is_stub else (), statement)
            if (
                not (demo or draft)
                and statement.node
                and statement.changes & (own | prompt.objects)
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


def _with_all_methods(written: Statement, pieces: list[_Piece], prompt: Prompt) -> Statement:
    """A class that is still unfinished, with the methods that the reply gave in other pieces."""
    if not written.is_class:
        return written
    asked = {
        m.name for t in prompt.targets if t.name == written.name for m in t.members if m.is_stub
    }
    own = _methods(written)
    elsewhere = {
        name: method
        for piece in pieces
        for other in piece.statements
        if other.is_class and other.name == written.name and not piece.aside
        for name, method in _methods(other).items()
        if name not in own
    }
    if asked.isdisjoint(elsewhere):
        return written
    kept = [member for member in written.members if member.name not in elsewhere]
    return with_members(written, [*kept, *elsewhere.values()])


def _methods(owner: Statement) -> dict[str, Statement]:
    return {m.name: m for m in owner.members if m.name and m.node and not m.is_stub}
