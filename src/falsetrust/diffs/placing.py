"""Find the one place in a file where each hunk belongs, and make its edits there."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from falsetrust.diffs.parsing import Hunk, PatchFailed, replacing

_FORMS: tuple[Callable[[str], str | None], ...] = (
    lambda line: line.removesuffix("\r"),
    str.rstrip,
    lambda line: line.strip() or None,
)
"""How lines are compared, from the strictest way down."""
# An empty line, a brace, the end of a long signature, a comment or directive, or a label.
_ENDS_NO_BLOCK = re.compile(r"\s*+(?:$|[{)#]|/[/*]|(?!else|try|finally|except)\w++:\s*$)")
_MOST_ROUNDS = 8
_MOST_STEPS = 5_000_000


@dataclass(frozen=True, order=True)
class _Edit:
    start: int
    end: int
    added: tuple[str, ...]


class _View:
    """A file's lines in some normal form, without those whose form is None."""

    def __init__(self, lines: list[str], form: Callable[[str], str | None]) -> None:
        self._form = form
        formed = {n: text for n, line in enumerate(lines) if (text := form(line)) is not None}
        self._numbers, self._lines = list(formed), list(formed.values())
        self._places = defaultdict(list)
        for place, line in enumerate(self._lines):
            self._places[line].append(place)

    def find(self, lines: list[str], spend: Callable[[int], None]) -> list[int]:
        wanted = [text for line in lines if (text := self._form(line)) is not None]
        if not wanted:
            return []
        rarest = min(range(len(wanted)), key=lambda at: len(self._places.get(wanted[at], ())))
        starts = [place - rarest for place in self._places.get(wanted[rarest], ())]
        spend(len(starts) * (1 + len(wanted) // 16))
        return [
            self._numbers[start]
            for start in starts
            if start >= 0 and self._lines[start : start + len(wanted)] == wanted
        ]


class _File:
    """Says where a hunk may go."""

    def __init__(self, lines: list[str], path: str) -> None:
        self._lines, self._path = lines, path
        self._views = [_View(lines, form) for form in _FORMS]
        self._steps = 0

    def places(self, hunk: Hunk) -> list[int]:
        old, length = hunk.old, len(self._lines)
        if not old:
            if not length:
                return [0]
            if hunk.only_inserts and hunk.start is not None and hunk.start <= length:
                return [hunk.start]
            if hunk.at_end:
                return [length]
            return [at + 1 for at in self._anchors(hunk) or []] if hunk.anchored else []
        start = hunk.start
        if start is not None and start >= 0 and self._lines[start : start + len(old)] == old:
            return [start]
        # Models drop spaces from the ends of lines, so only those written tell places apart.
        usable = self._views if any(line != line.rstrip() for line in old) else self._views[1:]
        places = next(filter(None, (view.find(old, self._spend) for view in usable)), [])
        if start in places:
            return [start]
        if hunk.at_end and places and places[-1] + len(old) >= self._length_of_text:
            return places[-1:]
        anchors = self._anchors(hunk)
        if anchors is None:
            return places
        # Its context may begin a little above its anchor, and take that in.
        below = self._under(anchors, places, reach=len(old) - 1)
        return below if hunk.anchored else below or places

    def widened(self, hunk: Hunk) -> Hunk:
        """A search for part of a line, as one for whole lines, if its text occurs just once."""
        wanted, text = "\n".join(hunk.old), self._text
        self._spend(len(text) // 500)
        start = text.find(wanted)
        if start < 0 or not wanted.strip():
            return hunk
        if text.find(wanted, start + 1) >= 0:
            raise PatchFailed(
                f"The search {_named(hunk)} fits {self._path} in several places. Search for more."
            )
        end = start + len(wanted)
        before, after = text[text.rfind("\n", 0, start) + 1 : start], text[end:].partition("\n")[0]
        old, new = (f"{before}{part}{after}".split("\n") for part in (wanted, "\n".join(hunk.new)))
        return replacing(old, new, text.count("\n", 0, start))

    def _anchors(self, hunk: Hunk) -> list[int] | None:
        """The lines that its last anchor may be. None if the file has none of its anchors."""
        chosen = None
        for anchor in hunk.anchors:
            if found := self._views[-1].find([anchor], self._spend) or self._beginning(anchor):
                chosen = found if chosen is None else self._under(chosen, found, reach=0)
        return chosen

    def _beginning(self, anchor: str) -> list[int]:
        """Models write `class Name` for `class Name(Base):`."""
        found = []
        for at in range(bisect_left(self._sorted, (anchor,)), len(self._sorted)):
            line, number = self._sorted[at]
            if not line.startswith(anchor):
                break
            self._spend(1)
            if not re.fullmatch(r"\w\w", line[len(anchor) - 1 : len(anchor) + 1]):
                found.append(number)
        return sorted(found)

    def _under(self, anchors: list[int], places: list[int], reach: int) -> list[int]:
        """The places in the anchors' own blocks or, failing that, below them in the next wider."""
        ends, parents = self._blocks
        scopes = [(anchor, anchor) for anchor in anchors]
        while scopes:
            inside: set[int] = set()
            for anchor, head in scopes:
                end = ends[head] if head >= 0 else len(self._lines)
                found = places[bisect_left(places, anchor - reach) : bisect_left(places, end)]
                self._spend(1 + len(found))
                # Lines that follow their anchor at once need nothing more to tell them apart.
                inside.update([anchor + 1] if found[:1] == [anchor + 1] else found)
            if inside:
                return sorted(inside)
            scopes = [(anchor, parents[head]) for anchor, head in scopes if head >= 0]
        return []

    @cached_property
    def _blocks(self) -> tuple[list[int], list[int]]:
        """By indentation: where the block that each line opens ends, and the line that holds it."""
        ends, parents = [len(self._lines)] * len(self._lines), []
        opened = [(-1, -1)]
        for at, line in enumerate(self._lines):
            if _ENDS_NO_BLOCK.match(line):
                ends[at] = at + 1
                parents.append(opened[-1][1])
                continue
            indent = len(line) - len(line.lstrip())
            while opened[-1][0] >= indent:
                ends[opened.pop()[1]] = at
            parents.append(opened[-1][1])
            opened.append((indent, at))
        return ends, parents

    @cached_property
    def _sorted(self) -> list[tuple[str, int]]:
        return sorted((line.strip(), at) for at, line in enumerate(self._lines))

    @cached_property
    def _text(self) -> str:
        return "\n".join(line.removesuffix("\r") for line in self._lines)

    @cached_property
    def _length_of_text(self) -> int:
        return self._text.rstrip().count("\n") + 1

    def _spend(self, steps: int) -> None:
        """Many hunks that each nearly fit in many places would take quadratic time."""
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise PatchFailed(
                f"The hunks fit {self._path} in too many places. Give them line numbers."
            )


def patch_text(text: str, hunks: list[Hunk], path: str) -> str:
    """A hunk that fits nowhere is tried again after the others, since it may build on them."""

    def patched(lines: list[str], ending: str) -> list[str]:
        waiting = hunks
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            file = _File(lines, path)
            waiting = [file.widened(h) if h.searched and not file.places(h) else h for h in waiting]
            found = [(hunk, file.places(hunk)) for hunk in waiting]
            fitting = [(hunk, places) for hunk, places in found if places]
            waiting = [hunk for hunk, places in found if not places]
            if waiting and not (fitting and rounds_left):
                raise PatchFailed(_not_found(waiting[0], lines, path))
            lines = _edited(lines, fitting, ending, path)
            if not waiting:
                break
        return lines

    return _rewritten(text, patched)


def replace_text(text: str, lines: list[str]) -> str:
    return _rewritten(text, lambda _, ending: [line + ending for line in lines])


def _rewritten(text: str, rewrite: Callable[[list[str], str], list[str]]) -> str:
    """Lines that are not changed are kept as they are, and new ones end as most old ones do."""
    ending = "\r" if 2 * text.count("\r\n") > text.count("\n") else ""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    body = text.removeprefix(mark)
    unended = bool(body) and not body.endswith("\n")
    lines = (body + f"{ending}\n" * unended).split("\n")[:-1]
    patched = "".join(f"{line}\n" for line in rewrite(lines, ending))
    return mark + (patched.removesuffix(f"{ending}\n") if unended else patched)


def _edited(
    lines: list[str], found: list[tuple[Hunk, list[int]]], ending: str, path: str
) -> list[str]:
    """Of several places that a hunk fits, the order of the hunks must leave only one."""
    edits: set[_Edit] = set()
    for (hunk, places), ordered in zip(found, _in_order([p for _, p in found]), strict=True):
        if len(places) > 1 and len(ordered) != 1:
            numbers = " and ".join(str(place + 1) for place in places[:2])
            raise PatchFailed(
                f"The hunk {_named(hunk)} fits {path} in {len(places)} places, such as lines "
                f"{numbers}. Give it more lines of context."
            )
        edits.update(_edits(lines, hunk, (places if len(places) == 1 else ordered)[0]))
    edited: list[str] = []
    last = _Edit(-1, 0, ())
    for edit in sorted(edits):
        if edit.start < last.end or edit.start == edit.end == last.start:
            raise PatchFailed(f"Two hunks change line {edit.start + 1} of {path} differently.")
        edited += [*lines[last.end : edit.start], *(line + ending for line in edit.added)]
        last = edit
    return edited + lines[last.end :]


def _in_order(found: list[list[int]]) -> list[list[int]]:
    """The places that each hunk can take if the hunks run from the top of the file down."""
    ordered = list(found)
    for before, this in pairwise(range(len(found))):
        floor = min(ordered[before], default=float("inf"))
        ordered[this] = [place for place in ordered[this] if place > floor]
    for after, this in pairwise(reversed(range(len(found)))):
        ceiling = max(ordered[after], default=-1)
        ordered[this] = [place for place in ordered[this] if place < ceiling]
    return ordered


def _edits(lines: list[str], hunk: Hunk, start: int) -> list[_Edit]:
    """Walk the hunk and the file together. Either may have empty lines that the other lacks."""
    shift = _indent_shift(lines, hunk, start)
    runs: list[tuple[int, int, list[str]]] = []
    at = start
    for mark, text in hunk.lines:
        first = at
        if mark != "+":
            while text.strip() and not lines[at].strip():
                at += 1
            matched = at < len(lines) and lines[at].strip() == text.strip()
            first, at = at, at + matched
            if mark == " " or not matched:
                continue
        first, _, added = runs.pop() if runs and runs[-1][1] == first else (first, at, [])
        if mark == "+":
            added.append(_shifted(text, shift))
        runs.append((first, at, added))
    return [_Edit(first, end, tuple(added)) for first, end, added in runs]


def _indent_shift(lines: list[str], hunk: Hunk, start: int) -> tuple[str, str]:
    """Where all old lines are written too far left or right: the indent to cut, and to add."""
    written = [(mark, text) for mark, text in hunk.lines if mark != "+" and text.strip()]
    real = (lines[at] for at in range(start, len(lines)) if lines[at].strip())
    shifts: dict[str, set[tuple[str, str] | None]] = {" ": set(), "-": set()}
    for (mark, text), line in zip(written, real, strict=False):
        given, actual = text.rstrip(), line.rstrip()
        cut, add = given.removesuffix(actual), actual.removesuffix(given)
        shift = ("", add) if actual.endswith(given) else (cut, "")
        # One space too few before context is only its missing mark.
        if mark == "-" or shift != ("", " "):
            shifts[mark].add(None if "".join(shift).strip() else shift)
    seen = shifts["-"] or shifts[" "]
    return (seen.pop() if len(seen) == 1 else None) or ("", "")


def _shifted(text: str, shift: tuple[str, str]) -> str:
    return shift[1] + text.removeprefix(shift[0]) if text.strip() else text


def _not_found(hunk: Hunk, lines: list[str], path: str) -> str:
    if not hunk.old:
        return f"The hunk {_named(hunk)} has no lines of context to place it in {path}."
    present = {line.strip() for line in lines}
    for line in hunk.old:
        if line.strip() and line.strip() not in present:
            return f"{path} has no line {line.strip()[:100]!r}, which a hunk expects."
    under = f" under {hunk.anchors[-1][:100]!r}" if hunk.anchored else ""
    return f"The old lines of the hunk {_named(hunk)} are not in {path} in that order{under}."


def _named(hunk: Hunk) -> str:
    first = next((text.strip() for _, text in hunk.lines if text.strip()), "")
    return f"that begins {first[:100]!r}"
