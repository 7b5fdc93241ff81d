"""What a Python prompt gives, and the places in it that a reply is to fill."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from falsetrust.languages.python.statements import (
    Line,
    Statement,
    find_runs,
    first_indent,
    is_filler,
    shifted,
    split_statements,
)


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
