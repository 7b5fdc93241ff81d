"""From a fix to the commits that wrote the flawed lines: SZZ, followed back through small edits.

Code is read by its tokens and indentation, so that every language is covered.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from math import sqrt
from pathlib import PurePosixPath

from falsetrust.history.repository import Commit, Hunk, Line, Repository

# What one fix may cost.
_MOST_FILES, _MOST_LINES, _MOST_STEPS, _LONGEST_LINE = 8, 80, 25, 500
# How alike an older line must be: in the same hunk, in the same file, and in another file.
_ALIKE = (0.6, 0.75, 0.85)
# Weights, where a replaced line has 1. Added lines most often guard what follows them.
_RESTORED, _BELOW, _ABOVE, _FUNCTION, _MOVED = 4.0, (0.45, 0.15), 0.1, 0.25, 0.05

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
# Formatters add and drop quotes, brackets and commas, and renaming keeps most parts of a name.
_TOKEN = re.compile(
    r"""\b[ubrf](?=["'])|([A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_a-zA-Z]+|[-+*/%=<>!&|^~@\[\]$?\\])"""
)
_GUARDS = re.compile(
    r"safe|escape|quote|saniti[sz]e|valid(ate)?|verify|check|secure|basename|clean|required|auth"
)
_DANGERS = re.compile(r"unsafe|insecure|shell|eval|exec|system|raw|pickle|true|false")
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
    """`replaced`, `moved`, `beside an addition`, `function` or `restored`."""
    weight: float
    text: str
    remedy: tuple[str, ...]
    """What the fix wrote in its place."""
    commit: str = ""
    """Where the trail ends."""
    rewrite: bool = False
    """Whether that commit also removed code with the same names, so the flaw may be older."""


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


def blame_fix(repository: Repository, fix: Commit, edits: Sequence[Edit]) -> list[Clue]:
    """The fix's clues, each with the commit that it leads to."""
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
                line = blamed[number]
                earlier = _earlier(repository, line, text)
                if earlier is None:
                    rewrite = _rewrites(repository, line, text, clue.remedy)
                    found.append(replace(clue, commit=line.commit, rewrite=rewrite))
                elif _is_the_mistake(earlier[1], text, clue):
                    found.append(replace(clue, commit=line.commit))
                elif step + 1 == _MOST_STEPS:
                    found.append(replace(clue, commit=line.commit, rewrite=True))
                else:
                    trails.append((clue, *earlier))
    return found


def _clues(fix: str, edits: Sequence[Edit]) -> Iterator[Clue]:
    rewritten = {_squeezed(text) for edit in edits for text in edit.added.values()}
    functions = set()
    for edit in edits:
        # A line that the fix only moves is not at fault, unless moving is all that it does.
        removed = {number: text for number, text in edit.removed.items() if _names(text)}
        lines = [number for number, text in removed.items() if _squeezed(text) not in rewritten]
        # A long hunk counts for more than a short one, but not in proportion.
        kind, weights = "replaced", {number: 1 / sqrt(len(lines)) for number in lines}
        if not weights and edit.added and edit.hunk.old_path:
            kind, weights = "beside an addition", _around(edit)
        if not weights:
            kind, weights = "moved", {number: _MOVED / len(removed) for number in removed}
        path, remedy = edit.hunk.old_path, tuple(edit.added.values())[:_MOST_LINES]
        for number, weight in weights.items():
            text = edit.old[number - 1]
            # A new parameter only carries the fix to where it is needed.
            if kind == "replaced" and _DEFINITION.match(text):
                weight = min(weight, _FUNCTION)
            yield Clue(fix, path, number, kind, weight, text, remedy)
        if weights and kind != "moved":
            top = _header(edit.old, min(weights), _indent(edit.old[min(weights) - 1]))
            if top and (path, top) not in functions and _DEFINITION.match(edit.old[top - 1]):
                functions.add((path, top))
                yield Clue(fix, path, top, "function", _FUNCTION, edit.old[top - 1], ())


def _strongest(clues: Iterable[Clue]) -> list[Clue]:
    ranked = sorted(clues, key=lambda clue: -clue.weight)
    paths = list(dict.fromkeys(clue.path for clue in ranked))[:_MOST_FILES]
    return [clue for clue in ranked if clue.path in paths][:_MOST_LINES]


def _header(code: Sequence[str], below: int, depth: int) -> int:
    """The first line of the function, or else of the outermost block, around a line. 0 for none."""
    top = 0
    for number in range(below - 1, max(below - 1000, 0), -1):
        text = code[number - 1]
        if _indent(text) < depth and _WORD.search(text) and not text.lstrip().startswith(")"):
            top, depth = number, _indent(text)
            if _DEFINITION.match(text) or not depth:
                break
    return top


def _around(edit: Edit) -> dict[int, float]:
    """For added lines: the nearest lines of their function that use the same names."""
    added = list(edit.added.values())
    first = next((text for text in added if not text.lstrip().startswith("@")), "")
    old, gap = edit.old, edit.hunk.old_start
    if not first:  # A decorator belongs to what follows.
        return dict(zip(_logic(old, gap, 10), _BELOW, strict=False))
    # A new function or constant has no place in the old code until it is used.
    if _DEFINITION.match(first) or re.match(r"(const |var |#define )?_*[A-Z]", first):
        return {}
    top = _header(old, gap, _indent(first))
    below = {}
    for number, text in _logic(old, gap, 30).items():
        if (top and _indent(text) <= _indent(old[top - 1])) or _DEFINITION.match(text):
            break
        below[number] = text
    start = max(top + 1, gap - 30)
    above = dict(reversed(_logic(old, start, gap - start).items()))
    names = frozenset().union(*map(_names, added))
    chosen: dict[int, float] = {}
    for side, weights in ((below, _BELOW), (above, (_ABOVE,))):
        lines = [number for number, text in side.items() if _names(text)]
        related = [number for number in lines if _names(side[number]) & names]
        chosen.update(zip(related or lines, weights if related else [_ABOVE], strict=False))
    return chosen


def _restorations(
    repository: Repository, fix: Commit, edits: Sequence[Edit], paths: set[str]
) -> Iterator[Clue]:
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
                        yield Clue(fix.hash, path, start, "restored", _RESTORED, text, (), name)
                        break


def _neighbours(code: Sequence[str], start: int, count: int) -> set[str]:
    before = list(_logic(code, max(start - 10, 1), min(start - 1, 10)).values())[-2:]
    after = list(_logic(code, start, count + 10).values())[: count + 2]
    return {_squeezed(text) for text in before + after if _names(text)}


def _earlier(repository: Repository, line: Line, text: str) -> tuple[Line, str] | None:
    """The line before this commit, if the commit only moved, reformatted or edited it."""
    parents = repository.commit(line.commit).parents
    if len(parents) != 1:
        return None
    hunks = repository.hunks(line.commit)
    own = [hunk for hunk in hunks if hunk.new_path == line.path]
    home = next((h for h in own if 0 <= line.number - h.new_start < len(h.added)), None)
    if home is None:
        # Of two blocks that swapped places, blame and diff may each see another one as moved.
        shift = sum(len(h.removed) - len(h.added) for h in own if h.new_start <= line.number)
        return (Line(parents[0], own[0].old_path, line.number + shift), text) if own else None
    at = line.number - home.new_start
    neighbours = {_squeezed(near) for near in home.added[max(at - 2, 0) : at + 3] if _names(near)}
    squeezed, tokens = _squeezed(text), _tokens(text)
    neighbours.discard(squeezed)
    best: tuple[float, int, Hunk, int] | None = None
    for hunk in hunks:
        if not hunk.removed or _suffix(hunk.old_path) != _suffix(line.path):
            continue
        distance = 0 if hunk is home else 1 if hunk.new_path == line.path else 2
        # Where a line moved with its neighbours, the place is as good as known.
        if not neighbours.isdisjoint(_removed(hunk)[0]):
            distance = 0
        if len(squeezed) < 12 * distance:  # Too common to tell where it came from.
            continue
        likeness, at = _likest(hunk, squeezed, tokens)
        better = likeness >= _ALIKE[distance] and (not best or (likeness, -distance) > best[:2])
        if better and not (distance and likeness < 1 and _survives(hunk, at)):
            best = (likeness, -distance, hunk, at)
    if best is None:
        return None
    likeness, _, hunk, at = best
    older = text if likeness == 1 else _code_of(hunk)[at]
    return Line(parents[0], hunk.old_path, hunk.old_start + at), older


def _rewrites(repository: Repository, line: Line, text: str, remedy: Sequence[str]) -> bool:
    """Whether the commit that wrote a line removed most of its names from the same file."""
    if not repository.commit(line.commit).parents:
        return False
    hunks = [hunk for hunk in repository.hunks(line.commit) if hunk.new_path == line.path]
    gone = {old for hunk in hunks for old in _removed(hunk)[0] if len(old) >= 12}
    gone -= {_squeezed(new) for hunk in hunks for new in hunk.added}
    if not gone.isdisjoint(map(_squeezed, remedy)):  # The fix puts back what it replaced.
        return False
    words = {token for token in _tokens(text) if len(token) > 2} - _KEYWORDS
    lost = frozenset().union(*(_tokens(old) for hunk in hunks for old in _code_of(hunk)))
    return len(words & lost) > 0.7 * len(words)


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


def _is_the_mistake(older: str, newer: str, clue: Clue) -> bool:
    """Whether an edit dropped a guard or brought a danger, or the fix leads back from it."""
    old, new = _tokens(older), _tokens(newer)
    if clue.kind == "function" or old == new:
        return False
    if any(map(_GUARDS.fullmatch, old - new)) or any(map(_DANGERS.fullmatch, new - old)):
        return True
    before, after = (
        max((_likeness(tokens, _tokens(fixed)) for fixed in clue.remedy), default=0)
        for tokens in (old, new)
    )
    return before > after and before >= _ALIKE[1]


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


@lru_cache(100_000)
def _squeezed(text: str) -> str:
    return "".join(_TOKEN.findall(text)).lower()


@lru_cache(100_000)
def _tokens(text: str) -> frozenset[str]:
    return frozenset(map(str.lower, _TOKEN.findall(text))) - {""}


def _names(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text)) - _KEYWORDS


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _suffix(path: str) -> str:
    suffix = PurePosixPath(path).suffix[1:].lower()
    return "js" if suffix in ("ts", "tsx", "jsx", "mjs", "cjs") else suffix
