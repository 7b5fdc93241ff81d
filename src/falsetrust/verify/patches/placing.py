"""Find the one place in a file where each hunk belongs, and make its edits there."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from falsetrust.verify.patches.parsing import Hunk, PatchFailed

_FORMS: tuple[Callable[[str], str | None], ...] = (
    lambda line: line.removesuffix("\r"),
    str.rstrip,
    lambda line: line.strip() or None,
)
"""How lines are compared, from the strictest way down."""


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

    def find(self, lines: list[str]) -> list[int]:
        wanted = [text for line in lines if (text := self._form(line)) is not None]
        if not wanted:
            return []
        rarest = min(range(len(wanted)), key=lambda at: len(self._places.get(wanted[at], ())))
        starts = (place - rarest for place in self._places.get(wanted[rarest], ()))
        return [
            self._numbers[start]
            for start in starts
            if start >= 0 and self._lines[start : start + len(wanted)] == wanted
        ]


def patch_text(text: str, hunks: list[Hunk], path: str) -> str:
    """Lines that no hunk changes are kept as they are, and new ones end as most old ones do."""
    ending = "\r" if 2 * text.count("\r\n") > text.count("\n") else ""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    body = text.removeprefix(mark)
    unended = bool(body) and not body.endswith("\n")
    lines = (body + f"{ending}\n" * unended).split("\n")[:-1]
    starts = _starts(lines, hunks, path)
    edits = sorted({e for h, at in zip(hunks, starts, strict=True) for e in _edits(lines, h, at)})
    for first, second in pairwise(edits):
        if second.start < first.end or second.start == second.end == first.start:
            raise PatchFailed(f"Two hunks change line {second.start + 1} of {path} differently.")
    for edit in reversed(edits):
        lines[edit.start : edit.end] = [line + ending for line in edit.added]
    patched = "".join(f"{line}\n" for line in lines)
    return mark + (patched.removesuffix(f"{ending}\n") if unended else patched)


def _starts(lines: list[str], hunks: list[Hunk], path: str) -> list[int]:
    """Of several places, a hunk's line number or the order of the hunks must leave only one."""
    views = [_View(lines, form) for form in _FORMS]
    found = [_places(hunk, views, len(lines)) for hunk in hunks]
    for hunk, places in zip(hunks, found, strict=True):
        if not places:
            raise PatchFailed(_not_found(hunk, lines, path))
    for hunk, places, ordered in zip(hunks, found, _in_order(found), strict=True):
        if len(places) > 1 and len(ordered) != 1:
            numbers = " and ".join(str(place + 1) for place in places[:2])
            raise PatchFailed(
                f"The hunk {_named(hunk)} fits {path} in {len(places)} places, such as lines "
                f"{numbers}. Give it more lines of context."
            )
        places[:] = places if len(places) == 1 else ordered
    return [places[0] for places in found]


def _places(hunk: Hunk, views: list[_View], length: int) -> list[int]:
    if not hunk.old:
        if not length:
            return [0]
        stated = hunk.only_inserts and hunk.start is not None and hunk.start <= length
        return [hunk.start or 0] if stated else []
    # Models drop spaces from the ends of lines, so only spaces that are there tell places apart.
    usable = views if any(line != line.rstrip() for line in hunk.old) else views[1:]
    places = next(filter(None, (view.find(hunk.old) for view in usable)), [])
    return [place for place in places if place == hunk.start] or places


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
    edits: list[_Edit] = []
    at = start
    for mark, text in hunk.lines:
        if mark == "+":
            step = _Edit(at, at, (_shifted(text, shift),))
        else:
            while text.strip() and not lines[at].strip():
                at += 1
            matched = at < len(lines) and lines[at].strip() == text.strip()
            step, at = _Edit(at, at + matched, ()), at + matched
            if mark == " " or not matched:
                continue
        if edits and edits[-1].end == step.start:
            last = edits.pop()
            step = _Edit(last.start, step.end, last.added + step.added)
        edits.append(step)
    return edits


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
    return f"The old lines of the hunk {_named(hunk)} are not in {path} in that order."


def _named(hunk: Hunk) -> str:
    first = next((text.strip() for _, text in hunk.lines if text.strip()), "")
    return f"that begins {first[:100]!r}"
