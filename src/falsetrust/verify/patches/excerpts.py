"""Tell a file's whole new text from an excerpt of it, by what it leaves out."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

_COMMENT = re.compile(r"#(?![a-z\[])|//|/\*|\*(?:\s|/|$)|<!--|\.\.\.|…|\[\.\.\.|\(\.\.\.|pass\b")
_ELISION = re.compile(
    r"\.\.\.|…|\b(?:rest of|remainder|unchanged|existing|omitted|as before|the same)\b", re.I
)
_DEFINITION = re.compile(
    r"\s*+(?:[a-z]++\s++){0,4}?(?:def|class|function|func|fn|interface)\s++(\w++)"
    r"|(?!(?:if|for|while|switch|return|with|elif)\b)(?:\w++[ \t*&:]++){1,6}(\w++)\([^;=]*+$"
)
_FEW = 3


class OldText:
    def __init__(self, text: str) -> None:
        self._raw = text.removeprefix("\ufeff").split("\n")
        self._lines = _stripped(self._raw)
        self._counts = Counter(self._lines)
        self._definitions = _definitions(self._raw)
        self._size = _size(self._lines)

    def has(self, lines: list[str]) -> bool:
        return all(line in self._counts for line in _stripped(lines))

    def is_quoted_by(self, lines: list[str]) -> bool:
        """They only show some of it as it is."""
        return self.has([line for line in _stripped(lines) if not _COMMENT.match(line)]) and (
            2 * _size(_stripped(lines)) < self._size
        )

    def resembles(self, lines: list[str]) -> bool:
        shared = sum((Counter(_stripped(lines)) & self._counts).values())
        return 2 * shared >= len(self._lines) or bool(self._definitions and not self.lost(lines))

    def lost(self, lines: list[str]) -> list[str]:
        """The functions and classes that the new text no longer defines."""
        return sorted(self._definitions - _definitions(lines))

    def shortening(self, lines: list[str]) -> int:
        """How many lines of code fewer the new text has, where that is more than a few."""
        fewer = self._size - _size(_stripped(lines))
        return fewer if fewer > _FEW else 0

    def is_cut_short_by(self, lines: list[str]) -> bool:
        """Most of it is missing from them, with nothing to say so."""
        lost = self.lost(lines)
        if self._definitions and not lost:
            return False
        new = _stripped(lines)
        return 2 * _size(new) < self._size or (
            2 * len(lost) > len(self._definitions) and 4 * _size(new) < 3 * self._size
        )

    def elision(self, lines: list[str]) -> str | None:
        """A new comment that stands where code is missing, whatever it says."""
        new = _stripped(lines)
        counts = Counter(new)
        for before, after in self._gaps(new):
            gone = [n for n in before if counts[n] < self._counts[n] and not _COMMENT.match(n)]
            added = [line for line in after if line not in self._counts]
            comments = [line for line in added if _COMMENT.match(line)]
            # As in `def load(self): ...` and `class Store { /* unchanged */ }`.
            marked = [line for line in added if _ELISION.search(line) and _ends_in_remark(line)]
            code = len(set(added) - {*comments, *marked})
            missing = len(gone) - code
            if marked and missing > 0 and (not code or missing >= _FEW or _definitions(gone)):
                return marked[0]
            if (missing > _FEW and not code) or (missing > 1 and _definitions(gone)):
                # One beside new code more likely explains that code.
                for is_old, run in groupby(after, self._counts.__contains__):
                    if not is_old and all(map(_COMMENT.match, remarks := list(run))):
                        return remarks[0]
        return None

    def _gaps(self, new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
        """The old and the new lines between those that occur once in each text."""
        counts, old_start, new_start = Counter(new), 0, 0
        for at, line in enumerate(new):
            if counts[line] == 1 and (old_at := self._unique.get(line, -1)) >= old_start:
                yield self._lines[old_start:old_at], new[new_start:at]
                old_start, new_start = old_at + 1, at + 1
        yield self._lines[old_start:], new[new_start:]

    @cached_property
    def _unique(self) -> dict[str, int]:
        return {line: at for at, line in enumerate(self._lines) if self._counts[line] == 1}


def _ends_in_remark(line: str) -> bool:
    return bool(_COMMENT.match(line) or re.search(r"[:{] ?(?:\.\.\.|…|/\*|pass\b)", line))


def _stripped(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines if line.strip()]


def _size(lines: list[str]) -> int:
    return sum(not _COMMENT.match(line) for line in lines)


def _definitions(lines: list[str]) -> set[str]:
    return {found[1] or found[2] for found in map(_DEFINITION.match, lines) if found}
