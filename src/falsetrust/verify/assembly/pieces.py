"""Read a run of lines as a module, a function's body or loose methods."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from falsetrust.verify.assembly.demos import calls_target, starts_program
from falsetrust.verify.assembly.lines import Line, first_indent, shifted
from falsetrust.verify.assembly.prompt import (
    Prompt,
    body_indent,
    open_function,
    with_body,
    with_members,
)
from falsetrust.verify.assembly.statements import FUNCTIONS, Statement, is_filler, split_statements


@dataclass(frozen=True)
class Reading:
    statements: list[Statement]
    from_body: bool = False
    """The lines were a bare body, and the first statement is the prompt's function around it."""


def read_lines(lines: Sequence[Line], prompt: Prompt, *, force_body: bool = False) -> Reading:
    """With `force_body`, loose statements are a body even where they could stand in a module."""
    indent = first_indent(lines)
    lowest = min(line.indent for line in lines if line.is_code)
    statements = split_statements(shifted(lines, -indent) if indent else lines)
    if indent == lowest and _defines_target(statements, prompt) and not _returns(statements):
        return Reading(_methods_into_class(statements, prompt))
    if not prompt.targets:
        return Reading(statements)
    target = prompt.targets[-1]
    if indent:
        return _indented_body(lines, target)
    function = open_function(target)
    body, rest = _split_flush(statements, prompt)
    if not all(statement.node for statement in body):
        for lost in (body_indent(function), 4, 2, 8):
            reading = _indented_body(_with_first_indent(lines, lost), target)
            if reading.statements[0].node:
                return reading
    loose = [s for s in body if not (s.name or s.is_import or is_filler(s.node))]
    if _returns(loose) or (loose and (force_body or _uses_arguments(loose, function))):
        filled = with_body(target, [line for statement in body for line in statement.lines])
        return Reading([filled, *rest], from_body=True)
    return Reading(statements)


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
    if not isinstance(function.node, FUNCTIONS):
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
            or starts_program(statement)
            or calls_target(statement, prompt.target_names)
            or (statement.name and statement.changes & prompt.objects)
        ):
            return statements[:index], statements[index:]
    return statements, []


def _with_first_indent(lines: Sequence[Line], indent: int) -> list[Line]:
    """Give back the indent that a provider strips from the start of a reply."""
    end = next((i for i, line in enumerate(lines) if line.is_code and line.indent), 0)
    return [*shifted(lines[:end], indent), *lines[end:]]


def _indented_body(lines: Sequence[Line], target: Statement) -> Reading:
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
    return Reading([filled, *split_statements(lines[end:])], from_body=True)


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
    if not isinstance(statement.node, FUNCTIONS):
        return False
    first = [argument.arg for argument in statement.node.args.args[:1]]
    return first in (["self"], ["cls"]) or "@staticmethod" in statement.text
