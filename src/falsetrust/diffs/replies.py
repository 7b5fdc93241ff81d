"""Find the patches in a model's answer. Nothing here depends on the language of its prose."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from falsetrust.diffs.parsing import (
    END_OF_PATCH,
    REPLACE,
    SEARCH,
    FileEdit,
    Hunk,
    is_header,
    parse_diff,
    parse_search,
)
from falsetrust.prompts import fenced
from falsetrust.util.reasoning import split_reasoning

_OPENING = re.compile(r"([ \t]*+)(`{3,}+|~{3,}+)[ \t]*+([^\s`:]*+)([^`]*+)")
_FILE_START = r"diff -|--- .*\n\+\+\+ |\*\*\* \w+ File: "
_DIFF_START = re.compile(rf"^(@@|{_FILE_START})", re.MULTILINE)
_FENCE = re.compile(r"^```|\A~~~", re.MULTILINE)
_DIFF_LANGUAGES = ("diff", "patch", "udiff")
_SHELLS = ("sh", "bash", "shell", "console", "zsh")
_FILE = re.compile(
    r"(?>[\w.@+-]+/)++[\w.@+-]*\.\w{1,8}|CHANGE(?:S|LOG)|NEWS|README|Makefile|[\w.+-]+\."
    r"(?:py[ix]?|[cm]?[jt]sx?|[ch](?:c|h|pp|xx)?|php|java|kt|go|rs|rb|pl|cs|swift|scala|lua|sh"
    r"|md|rst|txt|json|toml|ya?ml|cfg|ini|xml|html?|css|sql|vue)"
)
_WORD = re.compile(r"[\w.@+/\\-]+", re.ASCII)
_HEADING = re.compile(r"\s*(?:#|//|/\*|<!--|--)\s*(?:\w+:\s+)?(\S+?)\s*(?:\*/|-->)?\s*")
_LONGEST_LEAD = 400
_MOST_ALTERNATIVES = 16
_LINES_OF_EXCERPT = 8
_NEAR = 3
"""Lines. Models miscount, so hunks whose numbers differ by no more may mean one place."""


def patches_in(reply: str) -> list[str]:
    """The distinct patches that a reply offers after its reasoning, in order.

    Blocks that change the same lines are alternatives, and all others are parts of one patch.
    Code that is no patch is returned too: it fails to apply, and the model is asked for its
    confidence in it as in any other.
    """
    return list(dict.fromkeys(map(_written, _alternatives(_parts(_answer(reply))))))


def edits_in(patch: str) -> list[list[FileEdit]]:
    """The edits of each alternative, from what `patches_in` gives or a patch in any form."""
    is_reply = _FENCE.search(patch) or SEARCH.search(patch.replace("\r", ""))
    if not is_reply and _DIFF_START.match(patch):
        return [parse_diff(patch)]
    answer = _answer(patch)
    parts = _parts(answer) if is_reply else []
    if not parts:
        is_diff = _DIFF_START.search(answer) or _is_marked(answer)
        return [parse_diff(answer) if is_diff else _plain(answer, None).edits]
    return [[edit for part in one for edit in part.edits] for one in _alternatives(parts)]


def _is_marked(text: str) -> bool:
    """Like the lines of a hunk."""
    marks = {line[0] for line in text.split("\n") if line.strip("+- ")}
    return {"+", "-"} <= marks or ("+" in marks and marks <= {"+", " "})


def _answer(reply: str) -> str:
    return split_reasoning(re.sub(r"\r\n?", "\n", reply.removeprefix("\ufeff")))[1]


@dataclass(frozen=True)
class _Part:
    """A block of the answer."""

    form: str
    """diff, search or plain."""
    text: str
    path: str | None = None

    @cached_property
    def edits(self) -> list[FileEdit]:
        if self.form == "diff":
            return parse_diff(self.text)
        if self.form == "search":
            return [parse_search(self.text.split("\n"), self.path)]
        return [FileEdit(self.path, self.path, whole=self.text.split("\n"))]

    @cached_property
    def lines(self) -> set[str]:
        return {line.strip() for line in self.text.split("\n") if re.search(r"\w", line)}


def _written(parts: list[_Part]) -> str:
    """Diffs alone make one bare diff. Anything else needs its name and its fence."""
    joined = "".join(f"{part.text}\n" for part in parts)
    if all(part.form == "diff" for part in parts) and not _FENCE.search(joined):
        return joined
    return "".join(
        (f"{part.path}\n" if part.path else "")
        + fenced(part.text, "diff" if part.form == "diff" else "")
        + "\n"
        for part in parts
    )


def _parts(answer: str) -> list[_Part]:
    parts: list[_Part] = []
    sketches: list[_Part] = []
    commands: list[_Part] = []
    searched = None
    for language, path, text in _blocks(answer):
        if not text.strip():
            continue
        text = text.strip("\n")
        is_diff = _DIFF_START.search(text)
        if (search := SEARCH.search(text)) and not (is_diff and is_diff.start() < search.start()):
            parts += _searches(text.split("\n"), path or searched)
            searched = parts[-1].path
        elif is_diff:
            parts.append(_diff(text, path))
        elif language in _DIFF_LANGUAGES or (not language and _is_marked(text)):
            (parts if path else sketches).append(_diff(f"@@\n{text}", path))
        elif language in _SHELLS and not (path or "").endswith(".sh"):
            commands.append(_plain(text, None))
        else:
            parts.append(_plain(text, path))
    parts = _with_names(parts)
    if not (edits := [part for part in parts if part.form != "plain"]):
        # A diff with no header is an illustration, unless there is nothing better.
        if any(part.path for part in parts) or not sketches:
            return parts or commands[-1:]
        return list(dict.fromkeys(sketches))
    plain = _meant([part for part in parts if part.form == "plain"], edits)
    return [part for part in parts if part.form != "plain" or part in plain]


def _meant(plain: list[_Part], edits: list[_Part]) -> set[_Part]:
    """Beside edits, plain code mostly shows an edited file before or after, or how it is used."""
    edited: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for edit in (edit for part in edits for edit in part.edits):
        marked = edited[_name(edit.new)]
        for mark, text in (line for hunk in edit.hunks for line in hunk.lines):
            if re.search(r"\w", text):
                marked[mark].add(text.strip())

    def is_rival(part: _Part) -> bool:
        """It has the edit's context and much more, and is neither its start nor its result."""
        marked = edited[_name(part.path)]
        kept, removed, added = (marked[mark] for mark in " -+")
        is_long = len(part.lines) >= max(_LINES_OF_EXCERPT, 2 * (len(kept) + len(added)))
        if not (is_long and kept <= part.lines and removed):
            return False
        return not (added <= part.lines or removed <= part.lines)

    # Plain code for store.py is about the shelf/store.py that is edited, and is no new file.
    names = {*edited, *(name.rpartition("/")[2] for name in edited)}
    return {p for p in plain if p.path and (_name(p.path) not in names or is_rival(p))}


def _with_names(parts: list[_Part]) -> list[_Part]:
    """Plain code with no name is another text of a named file if it shares half of its lines."""
    holders = {
        line: part for part in parts if part.form == "plain" and part.path for line in part.lines
    }

    def named(part: _Part) -> _Part:
        if part.form == "plain" and not part.path:
            shared = Counter(holders[line] for line in part.lines if line in holders)
            for other, count in shared.most_common(1):
                if 2 * count >= max(len(part.lines), len(other.lines)):
                    return replace(part, path=other.path)
        return part

    return list(dict.fromkeys(map(named, parts)))


def _diff(text: str, path: str | None) -> _Part:
    if path and text.startswith("@@"):
        text = f"--- a/{path}\n+++ b/{path}\n{text}"
    return _Part("diff", text)


def _searches(lines: list[str], path: str | None) -> Iterator[_Part]:
    """Each block is for the file that was last named."""
    start = None
    for at, line in enumerate(lines):
        if start is None and SEARCH.match(line):
            start = at
        elif start is None:
            path = _named(line) or path
        elif REPLACE.match(line):
            yield _Part("search", "\n".join(lines[start : at + 1]), path)
            start = None
    if start is not None:
        yield _Part("search", "\n".join(lines[start:]), path)


def _plain(text: str, path: str | None) -> _Part:
    """A first line that only names the file, as a comment or not, is no part of it."""
    first, _, rest = text.strip("\n").partition("\n")
    heading = _HEADING.fullmatch(first) if len(first) < _LONGEST_LEAD else None
    name = heading[1] if heading else first.strip()[:_LONGEST_LEAD]
    if _FILE.fullmatch(name) and "." in name and rest.strip():
        return _Part("plain", rest.strip("\n"), name)
    return _Part("plain", text.strip("\n"), path)


def _named(lead: str) -> str | None:
    """The one file that a line names: alone, with its folder, or marked up as in `name`."""
    lead = lead.strip()[-_LONGEST_LEAD:]
    words = [word for word in _WORD.finditer(lead) if word[0].strip(".-+")]
    names = {
        name
        for word in words
        if _FILE.fullmatch(name := word[0].rstrip(".").replace("\\", "/"))
        and ("/" in name or len(words) <= 2 or lead[: word.start()].endswith(tuple("`*\"'")))
    }
    return names.pop() if len(names) == 1 else None


def _name(path: str | None) -> str:
    return re.sub(r"^(?:[ab.]/)+", "", path or "")


def _blocks(answer: str) -> Iterator[tuple[str, str | None, str]]:
    """Fenced blocks and bare edits, each with its language and the file that is named for it.

    A fence that is a line of a diff has its mark before it.
    """
    lines = answer.split("\n")
    at, lead = 0, ""
    while at < len(lines):
        if opening := _OPENING.fullmatch(lines[at]):
            indent, _, language, label = opening.groups()
            end = _end_of_fenced(lines, at + 1, indent, opening[2])
            body = lines[at + 1 : end]
            if all(line.startswith(indent) for line in body if line.strip()):
                body = [line.removeprefix(indent) for line in body]
            path = _named(label) or _named(language) or _named(lead)
            yield language.lower(), path, "\n".join(body)
            at, lead = end + 1, ""
        elif SEARCH.match(lines[at]):
            end = next(
                (n + 1 for n in range(at, len(lines)) if REPLACE.match(lines[n])), len(lines)
            )
            yield "", _named(lead), "\n".join(lines[at:end])
            at, lead = end, ""
        elif _DIFF_START.match("\n".join(lines[at : at + 2])):
            end = _end_of_bare(lines, at + 1)
            yield "diff", _named(lead), "\n".join(lines[at:end])
            at, lead = end, ""
        else:
            at, lead = at + 1, lines[at].strip() or lead


def _end_of_fenced(lines: list[str], start: int, indent: str, fence: str) -> int:
    for at in range(start, len(lines)):
        line = lines[at].removeprefix(indent).rstrip()
        if line.startswith(fence) and not line.strip(fence[0]):
            return at
    return len(lines)


def _end_of_bare(lines: list[str], start: int) -> int:
    """A line with no mark begins the prose, unless changes follow it within its paragraph."""
    prose = None
    for at in range(start, len(lines)):
        line = lines[at]
        if line.startswith(END_OF_PATCH):
            return at + 1
        if line.startswith(("```", "~~~")) or SEARCH.match(line):
            return prose or at
        if prose and (not line or re.match(_FILE_START, "\n".join(lines[at : at + 2]))):
            return prose
        if line.startswith(("+", "-")) or is_header(line):
            prose = None
        elif line and not line.startswith(" "):
            if not lines[at - 1] or line.startswith("</"):
                return prose or at
            prose = prose or at
    return prose or len(lines)


@dataclass(frozen=True)
class _Spot:
    """What a hunk tells of where one of its changes lies."""

    path: str | None
    number: int | None
    anchors: frozenset[str]
    above: tuple[str, ...]
    below: tuple[str, ...]

    def may_be(self, other: "_Spot") -> bool:
        numbers = (self.number, other.number)
        return (
            _may_be_one_file(self.path, other.path)
            and (None in numbers or abs((numbers[0] or 0) - (numbers[1] or 0)) <= _NEAR)
            and (self.anchors <= other.anchors or other.anchors <= self.anchors)
            and all(a == b for a, b in zip(self.above, other.above, strict=False))
            and all(a == b for a, b in zip(self.below, other.below, strict=False))
        )


def _may_be_one_file(one: str | None, other: str | None) -> bool:
    if one is None or other is None:
        return True
    one, other = f"/{_name(one)}", f"/{_name(other)}"
    return one.endswith(other) or other.endswith(one)


def _spots(path: str | None, hunk: Hunk) -> Iterator[tuple[Hashable, _Spot]]:
    """Each line that the hunk removes, and each gap that it fills, under a key of its text."""
    lines = [(mark, text.strip()) for mark, text in hunk.lines if text.strip()]
    old = [text for mark, text in lines if mark != "+"]
    anchors = frozenset(hunk.anchors[-_NEAR:] if hunk.anchored else ())

    def spot(at: int, end: int) -> _Spot:
        number = None if hunk.start is None else hunk.start + at
        above = tuple(old[max(0, at - 2 * _NEAR) : at][::-1])
        return _Spot(path, number, anchors, above, tuple(old[end : end + 2 * _NEAR]))

    yield ("hunk", *old), spot(0, len(old))
    at, last = 0, " "
    for mark, text in lines:
        if mark == "-" and re.search(r"\w", text):
            yield ("line", text), spot(at, at + 1)
        elif mark == "+" and last == " " and old:
            yield ("after", old[at - 1]) if at else ("before", old[0]), spot(at, at)
        at, last = at + (mark != "+"), mark


class _Patch:
    """Parts of which no two change the same lines."""

    def __init__(self) -> None:
        self.parts: list[_Part] = []
        # Only the latest of each kind are compared, which keeps the time linear.
        self._spots: defaultdict[Hashable, deque[_Spot]] = defaultdict(lambda: deque(maxlen=8))
        self._edited: set[str] = set()
        self._replaced: set[str] = set()
        self._holders: dict[str, int] = {}
        self._named: dict[str | None, int] = {}

    def take(self, part: _Part) -> bool:
        """False, with nothing changed, if the part is an alternative to one that is here."""
        if part.form == "plain":
            if self._has_version_of(part) or (part.path and _name(part.path) in self._edited):
                return False
            self._holders |= dict.fromkeys(part.lines, len(self.parts))
            self._named[part.path] = len(self.parts)
            self._replaced.add(_name(part.path))
        else:
            names = {_name(edit.new) for edit in part.edits} - {""}
            if not names.isdisjoint(self._replaced):
                return False
            spots = [s for edit in part.edits for h in edit.hunks for s in _spots(edit.new, h)]
            if any(spot.may_be(here) for key, spot in spots for here in self._spots[key]):
                return False
            for key, spot in spots:
                self._spots[key].append(spot)
            self._edited |= names
        self.parts.append(part)
        return True

    def _has_version_of(self, part: _Part) -> bool:
        """Two texts of a file are alike in their lines, or else in their name and size."""
        shared = Counter(self._holders[line] for line in part.lines if line in self._holders)
        if part.path and part.path in self._named:
            other = self._named[part.path]
            shared[other] = min(len(part.lines), len(self.parts[other].lines))
        return any(
            2 * count >= max(len(part.lines), len(self.parts[at].lines))
            and _may_be_one_file(part.path, self.parts[at].path)
            for at, count in shared.items()
        )


def _alternatives(parts: list[_Part]) -> list[list[_Part]]:
    """Each alternative also gets the parts of the others that it does not contradict."""
    patches: list[_Patch] = []
    for part in parts:
        if not any(patch.take(part) for patch in patches):
            if len(patches) == _MOST_ALTERNATIVES:
                return [parts]
            patches.append(_Patch())
            patches[-1].take(part)
    order = {part: at for at, part in enumerate(parts)}
    for patch in patches[1:]:
        own = set(patch.parts)
        for part in parts:
            if part not in own:
                patch.take(part)
    return [sorted(patch.parts, key=order.__getitem__) for patch in patches]
