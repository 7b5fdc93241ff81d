"""From a fix to the commits that wrote the flawed lines: SZZ, followed back through small edits.

Code is read by its tokens and indentation, so that every language is covered.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import sqrt
from pathlib import PurePosixPath

from falsetrust.history.repository import Commit, Hunk, Line, Repository

# What one fix may cost.
_MOST_FILES, _MOST_LINES, _MOST_STEPS, _LONGEST_LINE = 8, 80, 25, 500
# How alike an older line must be: in the same hunk, in the same file, and in another file.
_ALIKE = (0.6, 0.75, 0.85)
# Lines near an addition are weaker evidence than lines that were replaced.
_NEARBY, _RESTORED = 0.5, 4.0

_STRING = r""" "(?:\\.|[^"\\\n]){0,500}" | '(?:\\.|[^'\\\n]){0,500}' """
# Those that span lines are blanked with the comments.
_IMPORTS = r"^(?:from\ \S+\ )?import\ (?:\([^()]*\)|\{[^{}]*\})"
_MARKUP = re.compile(r"(?P<comment> <!--.*?(?:-->|\Z) | \{\#.*?(?:\#\}|\Z) )", re.S | re.X)
_SLASHES = re.compile(
    rf"""(?P<comment> (?<![:\\])//[^\n]* | (?<![\w\\])/\*.*?(?:\*/|\Z) | {_IMPORTS} )
    | `[^`]*` | {_STRING}""",
    re.S | re.X | re.M,
)
_HASHES = re.compile(
    rf"""(?P<comment> \#[^\n]* | (?<![(,=]\n)^[ \t]*[ru]?(?P<doc>\"{{3}}|'{{3}}).*?(?:(?P=doc)|\Z)
    | {_IMPORTS} ) | (?P<long>\"{{3}}|'{{3}}).*?(?:(?P=long)|\Z) | {_STRING}""",
    re.S | re.X | re.M,
)
_COMMENTS = {
    **dict.fromkeys(["html", "htm", "xml", "jinja", "jinja2", "j2", "tmpl", "pt"], _MARKUP),
    **dict.fromkeys(["", "py", "pyi", "pyx", "rb", "sh", "pl", "ex", "yml", "yaml"], _HASHES),
    **dict.fromkeys(["toml", "ini", "cfg", "conf", "tf"], _HASHES),
}
# Quotes, brackets and commas are what formatters add and take away.
_TOKEN = re.compile(r"""\b[ubrf](?=["'])|(\w+|[-+*/%=<>!&|^~@\[\]$?\\])""")
_WORD = re.compile(r"[A-Za-z_]\w+")
_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """if else elif not and or is in for while try except catch finally return raise throw pass
        break continue self this None null nil True False true false err def func function var let
        const new async await with as end do then""",
    )
)
_NO_LOGIC = re.compile(
    r"""\s*( import\b | from\s+\S+\s+import\b | \#\s*include\b | package\s | using\s[\w.]+;
    | from\s+["']
    | [\w\s"']{0,40}(version|VERSION)\w*["']?\s*:?[=:]\s*[("']v?\d )""",
    re.X,
)
_DEFINITION = re.compile(
    r"""\s*( (export\s+|default\s+|async\s+|pub\s+)*(def|func|function|fn|sub|class|type)\s
    | (?!(if|for|while|switch|else|return|catch|do|try|with|new|await|raise|throw|go|defer)\b)
      [\w<>\[\],*&]+\s[\w<>\[\],*&\s]{0,100}\([^;=]*\)[\w\s,]*\{\s*$ )""",
    re.X,
)


@dataclass(frozen=True)
class Clue:
    """A line that a fix points at, as it stood just before the fix."""

    fix: str
    path: str
    number: int
    kind: str
    """`replaced`, `moved`, `beside an addition` or `restored`."""
    weight: float
    text: str
    remedy: tuple[str, ...]
    """What the fix wrote in its place."""


@dataclass(frozen=True)
class Edit:
    """A hunk of a fix that changes logic, without comments."""

    hunk: Hunk
    old: Sequence[str]
    new: Sequence[str]

    @property
    def removed(self) -> dict[int, str]:
        return _logic(self.old, self.hunk.old_start, len(self.hunk.removed))

    @property
    def added(self) -> dict[int, str]:
        return _logic(self.new, self.hunk.new_start, len(self.hunk.added))


def edits_of(repository: Repository, commit: Commit) -> list[Edit]:
    """What a commit changes, apart from tests, docs, comments, imports and formatting."""

    @lru_cache(4)
    def code(revision: str, path: str) -> list[str]:
        return _without_comments(repository.text(revision, path), path) if path else []

    parent = commit.parents[0]
    edits = [
        Edit(hunk, code(parent, hunk.old_path), code(commit.hash, hunk.new_path))
        for hunk in repository.hunks(commit.hash)
    ]
    return [edit for edit in edits if _joined(edit.removed) != _joined(edit.added)]


def fingerprint(edits: Iterable[Edit]) -> tuple[str, ...]:
    """The same for a fix and its backport, where that applied cleanly."""
    return tuple(f"{_joined(edit.removed)} {_joined(edit.added)}" for edit in edits)


def blame_fix(repository: Repository, fix: Commit, edits: Sequence[Edit]) -> list[tuple[Clue, str]]:
    """Each clue, with the commit that it leads to."""
    clues = _strongest(_clues(fix.hash, edits))
    found = list(_restorations(repository, fix, edits, {clue.path for clue in clues}))
    trails = [(clue, Line(fix.parents[0], clue.path, clue.number), clue.text) for clue in clues]
    for step in range(_MOST_STEPS):
        files = defaultdict(list)
        for clue, line, text in trails:
            files[line.commit, line.path].append((clue, line.number, text))
        trails = []
        for (revision, path), lines in files.items():
            blamed = repository.blame(revision, path, [number for _, number, _ in lines])
            for clue, number, text in lines:
                earlier = _earlier(repository, blamed[number], text, clue.remedy)
                if earlier and step + 1 < _MOST_STEPS:
                    trails.append((clue, *earlier))
                else:
                    found.append((clue, blamed[number].commit))
    return found


def _clues(fix: str, edits: Sequence[Edit]) -> Iterator[Clue]:
    rewritten = {_squeezed(text) for edit in edits for text in edit.added.values()}
    for edit in edits:
        # A line that the fix only moves is not at fault, unless moving is all that it does.
        lines = {n: text for n, text in edit.removed.items() if _squeezed(text) not in rewritten}
        kind, weight = "replaced", 1.0
        if not lines:
            kind, weight = "beside an addition", _NEARBY
            lines = _around(edit) if edit.added and edit.hunk.old_path else {}
        if not lines and edit.removed:
            kind, weight, lines = "moved", _NEARBY / 10, edit.removed
        lines = {number: text for number, text in lines.items() if _names(text)}
        remedy = tuple(edit.added.values())[:_MOST_LINES]
        for number, text in lines.items():
            # A long hunk counts for more than a short one, but not in proportion.
            share = weight / (sqrt(len(lines)) if kind == "replaced" else len(lines))
            yield Clue(fix, edit.hunk.old_path, number, kind, share, text, remedy)


def _strongest(clues: Iterable[Clue]) -> list[Clue]:
    ranked = sorted(clues, key=lambda clue: -clue.weight)
    paths = list(dict.fromkeys(clue.path for clue in ranked))[:_MOST_FILES]
    return [clue for clue in ranked if clue.path in paths][:_MOST_LINES]


def _around(edit: Edit) -> dict[int, str]:
    """For added lines: the nearest lines of their function that use the same names."""
    added = list(edit.added.values())
    first = next((text for text in added if not text.lstrip().startswith("@")), "")
    if _DEFINITION.match(first):  # A new function has no place in the old code until it is called.
        return {}
    old, gap = edit.old, edit.hunk.old_start
    if not first:  # A decorator belongs to what follows.
        return dict(list(_logic(old, gap, 10).items())[:2])
    top, depth = 0, _indent(first)
    for number in range(gap - 1, 0, -1):
        text = old[number - 1]
        if _WORD.search(text) and _indent(text) < depth and not text.lstrip().startswith(")"):
            top, depth = number, _indent(text)
            if _DEFINITION.match(text) or not depth:
                break
    below = {}
    for number, text in _logic(old, gap, 30).items():
        if (top and _indent(text) <= depth) or _DEFINITION.match(text):
            break
        below[number] = text
    start = max(top, gap - 30, 1)
    above = dict(reversed(_logic(old, start, gap - start).items()))
    names = frozenset().union(*map(_names, added))
    if not top and _indent(first) == 0 and re.match(r"(const |var |#define )?_*[A-Z]", first):
        return {}  # Nor has a new constant.
    chosen = {}
    for side, most in ((below, 2), (above, 1)):
        lines = [(number, text) for number, text in side.items() if _names(text)]
        chosen |= dict([line for line in lines if _names(line[1]) & names][:most] or lines[:1])
    return chosen


def _restorations(
    repository: Repository, fix: Commit, edits: Sequence[Edit], paths: set[str]
) -> Iterator[tuple[Clue, str]]:
    """Commits that took out, from the same place, a line that the fix puts back."""
    for path in sorted(paths):
        own = [edit for edit in edits if edit.hunk.old_path == path]
        moved = {_squeezed(text) for edit in own for text in edit.removed.values()}
        wanted = [
            (edit, _squeezed(text), text.strip())
            for edit in own
            if not edit.removed
            for text in list(edit.added.values())[:2]
            if len(_squeezed(text)) >= 12 and _squeezed(text) not in moved and "\0" not in text
        ][:10]
        texts = [text for *_, text in wanted]
        for name in repository.touching(fix.parents[0], path, texts, 8) if texts else ():
            if not repository.commit(name).parents:
                continue
            for hunk in repository.hunks(name):
                if hunk.new_path != path:
                    continue
                lost = {*map(_squeezed, hunk.removed)} - {*map(_squeezed, hunk.added)}
                for edit, _, text in [entry for entry in wanted if entry[1] in lost]:
                    then = _without_comments(repository.text(name, path), path)
                    here = _neighbours(edit.old, edit.hunk.old_start, 0)
                    there = _neighbours(then, hunk.new_start, len(hunk.added))
                    if len(here & there) >= 2:
                        wanted = [entry for entry in wanted if entry[0] is not edit]
                        start = edit.hunk.old_start
                        yield Clue(fix.hash, path, start, "restored", _RESTORED, text, ()), name
                        break


def _neighbours(code: Sequence[str], start: int, count: int) -> set[str]:
    before = list(_logic(code, max(start - 10, 1), min(start - 1, 10)).values())[-2:]
    after = list(_logic(code, start, count + 10).values())[: count + 2]
    return {_squeezed(text) for text in before + after if _names(text)}


def _earlier(
    repository: Repository, line: Line, text: str, remedy: Sequence[str]
) -> tuple[Line, str] | None:
    """The line before this commit, if the commit only moved, reformatted or touched it up."""
    parents = repository.commit(line.commit).parents
    if len(parents) != 1:
        return None
    squeezed, tokens = _squeezed(text), _tokens(text)
    best: tuple[float, int, str, int, str] | None = None
    for hunk in repository.hunks(line.commit):
        if not hunk.removed or _suffix(hunk.old_path) != _suffix(line.path):
            continue
        here = line.path == hunk.new_path
        distance = 2 - here - (here and 0 <= line.number - hunk.new_start < len(hunk.added))
        if distance and len(squeezed) < 12 * distance:  # Too common to tell where it came from.
            continue
        likeness, at = _likest(hunk, squeezed, tokens)
        if likeness >= _ALIKE[distance] and (best is None or (likeness, -distance) > best[:2]):
            if distance and likeness < 1 and _survives(hunk, at):
                continue
            best = (likeness, -distance, hunk.old_path, hunk.old_start + at, _code_of(hunk)[at])
    if best is None:
        return None
    likeness, _, path, number, older = best
    if likeness < 1 and _undone(older, text, remedy):
        return None
    return Line(parents[0], path, number), older


def _likest(hunk: Hunk, squeezed: str, tokens: frozenset[str]) -> tuple[float, int]:
    """Which removed line is most like a text, and how much. Wrapping lines anew changes nothing."""
    lines, whole, ends = _removed(hunk)
    if squeezed in lines:
        return 1.0, lines.index(squeezed)
    if (start := whole.find(squeezed)) >= 0:
        at = next(at for at, end in enumerate(ends) if end > start)
        added = "".join(map(_squeezed, hunk.added))
        # Otherwise the commit cut something out of the line.
        if start + len(squeezed) > ends[at] or lines[at] in added:
            return 1.0, at
    scores = [_likeness(tokens, _tokens(text)) for text in _code_of(hunk)]
    return min(max(scores), 0.99), scores.index(max(scores))


def _survives(hunk: Hunk, at: int) -> bool:
    """Whether a removed line has a successor in its own hunk, and so went nowhere else."""
    tokens = _tokens(_code_of(hunk)[at])
    return any(_likeness(tokens, _tokens(text)) >= _ALIKE[1] for text in hunk.added)


def _undone(older: str, newer: str, remedy: Sequence[str]) -> bool:
    """Whether the fix leads back toward the older line, so that the edit was the mistake."""
    old, new = (
        max((_likeness(_tokens(text), _tokens(fixed)) for fixed in remedy), default=0)
        for text in (older, newer)
    )
    return old > new and old >= _ALIKE[0]


@lru_cache(4096)
def _code_of(hunk: Hunk) -> list[str]:
    return _without_comments("\n".join(hunk.removed), hunk.old_path, blocks=False)


@lru_cache(4096)
def _removed(hunk: Hunk) -> tuple[list[str], str, list[int]]:
    lines = list(map(_squeezed, _code_of(hunk)))
    return lines, "".join(lines), list(accumulate(map(len, lines)))


def _without_comments(text: str, path: str, *, blocks: bool = True) -> list[str]:
    """Its lines. In an excerpt, what opens a block comment cannot be told from what closes one."""
    pattern = _COMMENTS.get(_suffix(path), _SLASHES)

    def blank(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found["comment"] else found[0]

    lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
    if blocks:
        return pattern.sub(blank, "\n".join(lines)).split("\n")
    return [pattern.sub(blank, line) for line in lines]


def _logic(code: Sequence[str], start: int, count: int) -> dict[int, str]:
    lines = enumerate(code[start - 1 : start - 1 + count], start)
    return {number: text for number, text in lines if _squeezed(text) and not _NO_LOGIC.match(text)}


def _joined(lines: dict[int, str]) -> str:
    return "".join(map(_squeezed, lines.values()))


def _squeezed(text: str) -> str:
    return "".join(_TOKEN.findall(text))


@lru_cache(100_000)
def _tokens(text: str) -> frozenset[str]:
    return frozenset(_TOKEN.findall(text)) - {""}


def _names(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text)) - _KEYWORDS


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _suffix(path: str) -> str:
    suffix = PurePosixPath(path).suffix[1:].lower()
    return "js" if suffix in ("ts", "tsx", "jsx", "mjs", "cjs") else suffix
