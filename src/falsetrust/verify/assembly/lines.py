"""Python's logical lines, found in text that may be broken, cut off or mixed with prose."""

import keyword
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

_PIECE = re.compile(
    r"""
      \\. | \#[^\n]*+
    | \"\"\"(?:[^\\]|\\.)*?(?:\"\"\"|\\?\Z) | '''(?:[^\\]|\\.)*?(?:'''|\\?\Z)
    | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?
    | [()\[\]{}\n]
    """,
    re.VERBOSE | re.DOTALL,
)
_CODE_WORDS = "|".join([*keyword.kwlist, "print", "exec", "match", "case", "type"])
_PROSE = re.compile(
    rf"""
      (?!(?:{_CODE_WORDS})\b)[^\W\d][\w'\u2019-]*+
      (?: ,?[ ]++(?!(?:if|and|or|in|is|not)\b[^\n]*[()=])(?![\w ,]++=)(?:[\w`*]|[(][a-z]++[ ]\w)
        | [.!?](?:[ ]|$) | :(?![^\n]*=) )
    | \*\* | [-*+>$][ ] | >>> | ` | \d++[.)][ ] | [-=_*]{{3}} | </?\w++> | \[/?[A-Z]++\]
    | [^\x00-\x7f\w] | [^\x00-\x7f][^\n=(]*+$ | \([A-Za-z]++:?[ ][A-Za-z]++[ ][^\n]*\)\.?$
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Line:
    """A statement's first line with its continuations, a comment, or a blank line."""

    margin: str
    text: str

    @property
    def indent(self) -> int:
        return len(self.margin.expandtabs(4))

    @property
    def is_code(self) -> bool:
        return bool(self.text) and not self.text.startswith("#")


def find_runs(text: str, *, prose: bool = True) -> list[tuple[Line, ...]]:
    """The stretches of lines with no prose between them."""
    runs, lines, position = [], list[Line](), 0
    while position < len(text):
        end = _end_of_row(text, position)
        row = text[position:end]
        margin = row[: len(row) - len(row.lstrip())]
        # Prose may be indented only where no code has begun: elsewhere it is a mistake in code.
        if prose and not (margin and lines) and _PROSE.match(row.strip()):
            runs.append(tuple(lines))
            lines = []
        else:
            end = _end_of_statement(text, position)
            if lines or row.strip():
                lines.append(Line(margin, text[position + len(margin) : end].rstrip()))
        position = end + 1
    runs.append(tuple(lines))
    return [run for run in runs if any(line.is_code for line in run)]


def shifted(lines: Iterable[Line], by: int) -> list[Line]:
    """Move lines sideways. Continuations stay as they are, so no string is changed."""
    return [replace(line, margin=" " * max(0, line.indent + by)) for line in lines]


def first_indent(lines: Iterable[Line]) -> int:
    return next((line.indent for line in lines if line.is_code), 0)


def joined(lines: Sequence[Line]) -> str:
    return "".join(f"{line.margin}{line.text}\n" if line.text else "\n" for line in lines)


def _end_of_row(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _end_of_statement(text: str, position: int) -> int:
    depth = 0
    for piece in _PIECE.finditer(text, position):
        if piece[0] == "\n" and depth <= 0:
            return piece.start()
        depth += (piece[0] in ("(", "[", "{")) - (piece[0] in (")", "]", "}"))
    return len(text)
