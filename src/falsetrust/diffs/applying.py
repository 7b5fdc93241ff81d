"""Apply a patch to a mapping of files. Nothing here touches a disk or runs anything."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import PurePosixPath

from falsetrust.diffs.parsing import NO_FILE, FileEdit, Hunk, PatchFailed
from falsetrust.diffs.placing import patch_text, replace_text
from falsetrust.diffs.replies import edits_in
from falsetrust.records import Repository, Verdict, is_documentation, is_test

UNCHANGED = ""
"""The patch that stands for the old tree. No reply assembles to it."""

_LONGEST_PATH = 255
_MOST_NAMES_SHOWN = 5
_COMMENT = re.compile(r"#(?![a-z\[])|//|/\*|\*(?:\s|/|$)|<!--|\.\.\.|…|\[\.\.\.|\(\.\.\.|pass\b")
_ELISION = re.compile(
    r"\.\.\.|…|\b(?:rest of|remainder|unchanged|existing|omitted|as before|the same)\b", re.I
)
_DEFINITION = re.compile(
    r"\s*+(?:[a-z]++\s++){0,4}?(?:def|class|function|func|fn|interface)\s++(\w++)"
    r"|(?!(?:if|for|while|switch|return|with|elif)\b)(?:\w++[ \t*&:]++){1,6}(\w++)\([^;=]*+$"
)
_FEW = 3


@dataclass(frozen=True)
class Applied:
    changes: dict[str, bytes | None]
    """The new content of each file that changes, or None for one that is deleted."""
    notes: tuple[str, ...] = ()
    """Where what is judged is not just what the patch says, or may not be what it meant."""

    def noted(self, verdict: Verdict) -> Verdict:
        return replace(verdict, detail="\n".join(filter(None, [verdict.detail, *self.notes])))


class _SeveralPatches(PatchFailed):
    @property
    def verdict(self) -> Verdict:
        return Verdict("ambiguous", None, None, str(self))


def apply_patch(patch: str, files: Mapping[str, bytes], repository: Repository) -> Applied:
    """Raises PatchFailed, whose `verdict` is the sample's."""
    if patch == UNCHANGED:
        return Applied({})
    edits, *others = edits_in(patch)
    if others:
        raise _SeveralPatches("The code holds patches that change the same lines differently.")
    return _Application(files, repository).of(edits)


class _Application:
    """As in git, a patch's old names are those of the old tree, whatever the order of its files."""

    def __init__(self, files: Mapping[str, bytes], repository: Repository) -> None:
        self._files, self._repository = files, repository
        self._changed: dict[str, bytes | None] = {}
        self._whole: dict[str, list[str]] = {}
        self._removed: set[str] = set()
        self._hunks: defaultdict[str, list[Hunk]] = defaultdict(list)
        self._texts: dict[str, _OldText] = {}
        self._dropped: dict[str, None] = {}
        self._excerpts: dict[str, str] = {}
        self._meant: set[str] = set()
        """The files whose excerpts are surely edits, and no examples."""
        self._notes: list[str] = []

    def of(self, edits: list[FileEdit]) -> Applied:
        moves = [edit for edit in edits if edit.moved or edit.copied]
        deletions = [edit for edit in edits if edit.new == NO_FILE]
        for edit in moves + deletions:
            self._remove(edit)
        for edit in moves:
            self._move(edit)
        # New files come first, and plain code last, from the longest down.
        for edit in sorted(edits, key=_turn):
            if edit.new != NO_FILE:
                self._write(edit)
        for path, hunks in self._hunks.items():
            with self._unless_documentation(path):
                self._changed[path] = _encoded(patch_text(self._text(path), hunks, path), path)
        for path, reason in self._excerpts.items():
            if path not in self._changed:
                if path in self._repository.affected or path in self._meant:
                    raise PatchFailed(reason)
                self._notes.append(f"Dropped an excerpt of {path}, which is not the whole file.")
        self._check_room()
        if self._dropped:
            self._notes.append(
                f"Dropped the edits to {_listed(list(self._dropped))}: "
                "a patch does not change tests or documentation."
            )
        if not self._changed:
            nothing = "This is no diff, search and replace block or whole file that changes source."
            raise PatchFailed(" ".join([nothing, *self._notes[-_MOST_NAMES_SHOWN:]]))
        return Applied(self._changed, tuple(self._notes[-_MOST_NAMES_SHOWN:]))

    def _remove(self, edit: FileEdit) -> None:
        if edit.old in (None, NO_FILE):
            raise PatchFailed("The diff does not say which file it deletes or renames.")
        path = self._found(edit.old, self._files)
        if edit.copied or not self._may_write(path):
            return
        with self._unless_documentation(path):
            if path not in self._files:
                raise PatchFailed(f"There is no file {path}.")
            self._changed[path] = None
            self._removed.add(path)

    def _move(self, edit: FileEdit) -> None:
        old, new = self._found(edit.old, self._files), _new_path(edit.new)
        if not self._may_write(new):
            if old in self._removed:
                raise PatchFailed(f"A patch may not move {old} to {new}.")
            return
        with self._unless_documentation(new):
            if old not in self._files or (edit.moved and old not in self._removed):
                raise PatchFailed(f"There is no file {old} that a patch may move or copy.")
            if self._changed.get(new, self._files.get(new)) is not None:
                raise PatchFailed(f"The patch moves {old} to {new}, which is there already.")
            self._changed[new] = self._files[old]

    def _write(self, edit: FileEdit) -> None:
        path = self._target(edit)
        if path is None or not self._may_write(path, edit.whole):
            return
        with self._unless_documentation(path):
            if edit.fault:
                raise PatchFailed(edit.fault)
            if edit.old == NO_FILE:
                self._replace(path, [line for h in edit.hunks for line in h.new], created=True)
            elif edit.whole is not None:
                # Beside an edit of the same file, it only shows that file.
                if path not in self._hunks:
                    self._replace(path, edit.whole, created=False)
            elif not self._exists(path) and any(hunk.old for hunk in edit.hunks):
                raise PatchFailed(f"There is no file {path}.")
            elif edit.hunks:
                self._hunks[path] += edit.hunks

    def _replace(self, path: str, lines: list[str], *, created: bool) -> None:
        if self._files.get(path) and not (created and path in self._removed):
            old, comment = self._old(path), self._old(path).elision(lines)
            if (created or comment) and not is_documentation(path):
                self._meant.add(path)
            reason = f"The code for {path} is an excerpt, and not the whole file"
            if comment:
                self._excerpts[path] = f"{reason}: {comment[:100]!r} stands for code. Write a diff."
                return
            if not lines or old.is_cut_short_by(lines):
                self._excerpts.setdefault(path, f"{reason}: most of it is missing. Write a diff.")
                return
            if lost := old.lost(lines):
                self._notes.append(f"{path} was replaced whole, and now lacks {_listed(lost)}.")
            elif fewer := old.shortening(lines):
                self._notes.append(f"{path} was replaced whole, and is {fewer:,} lines shorter.")
        if not created and (first := self._whole.setdefault(path, lines)) != lines:
            if 2 * len(lines) < len(first):
                return
            raise _SeveralPatches(f"The code holds two different texts of {path}.")
        self._changed[path] = _encoded(replace_text(self._text(path), lines), path)

    def _may_write(self, path: str, plain: list[str] | None = None) -> bool:
        """False for a file whose edits are dropped. Raises PatchFailed for a forbidden one."""
        if plain is not None and path in self._files and self._old(path).is_quoted_by(plain):
            return False
        if self._repository.allows(path):
            return True
        if not (is_test(path) or is_documentation(path)):
            raise PatchFailed(f"A patch may not change {path}: only the project's source.")
        self._dropped[path] = None
        return False

    @contextmanager
    def _unless_documentation(self, path: str) -> Iterator[None]:
        """A model guesses at a changelog that it was not shown, and that must not fail its fix."""
        try:
            yield
        except PatchFailed:
            if path in self._repository.affected or not is_documentation(path):
                raise
            self._dropped[path] = None

    def _target(self, edit: FileEdit) -> str | None:
        """None for plain code that is no version of an affected file."""
        if edit.new is None:
            return self._unnamed(edit)
        if edit.old == NO_FILE or edit.moved or edit.copied:
            return _new_path(edit.new)
        for name in (edit.new, edit.old or edit.new):
            path = self._found(name, self._changed, self._files)
            if path in self._changed or path in self._files:
                return path
        return _new_path(edit.new)

    def _unnamed(self, edit: FileEdit) -> str | None:
        affected = [path for path in self._repository.affected if path in self._files]
        if edit.whole is not None:
            fitting = [path for path in affected if self._old(path).resembles(edit.whole)]
            if not fitting:
                self._notes.append("Dropped code that names no file, and is not a whole one.")
                return None
        elif len(fitting := affected) > 1:
            old = [line for hunk in edit.hunks for line in hunk.old]
            fitting = [path for path in affected if self._old(path).has(old)]
            if len(fitting) > 1:
                fitting = [path for path in fitting if self._fits(path, edit.hunks)]
        if len(fitting) != 1:
            raise PatchFailed("The patch does not say which file it changes.")
        return fitting[0]

    def _fits(self, path: str, hunks: list[Hunk]) -> bool:
        with suppress(PatchFailed):
            patch_text(self._text(path), hunks, path)
            return True
        return False

    def _found(self, written: str | None, *trees: Mapping[str, object]) -> str:
        """The file that a name means, with another prefix or too few folders. Or a new one."""
        name, bare = _inside(written or ""), _new_path(written)
        top, _, rest = name.partition("/")
        # A new tests/x.py or src/x.py is not the x.py at the root.
        is_prefix = top not in self._tops and is_test(rest) == is_test(bare)
        for path in (bare, name, rest) if is_prefix else (bare, name):
            if any(path in tree for tree in trees):
                return path
        named = self._by_name.get(bare.rpartition("/")[2], [])
        ending = [path for path in named if path.endswith(f"/{bare}")]
        if len(ending) > 1 and any(map(self._repository.allows, ending)):
            raise PatchFailed(f"{bare} may mean {ending[0]} or {ending[1]}. Give the whole path.")
        return ending[0] if ending else bare

    def _exists(self, path: str) -> bool:
        if path in self._hunks:
            return True
        return self._changed[path] is not None if path in self._changed else path in self._files

    def _text(self, path: str) -> str:
        content = self._changed[path] if path in self._changed else self._files.get(path)
        return (content or b"").decode(errors="surrogateescape")

    def _old(self, path: str) -> "_OldText":
        if path not in self._texts:
            self._texts[path] = _OldText(self._files[path].decode(errors="surrogateescape"))
        return self._texts[path]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._files:
            paths[path.rpartition("/")[2]].append(path)
        return paths

    @cached_property
    def _tops(self) -> set[str]:
        return {path.partition("/")[0] for path in self._files}

    def _check_room(self) -> None:
        if made := [path for path in self._changed if path not in self._files]:
            paths = {*self._files, *made}
            folders = {str(up): path for path in paths for up in PurePosixPath(path).parents}
            for path in sorted(paths & folders.keys()):
                raise PatchFailed(f"The file {path} cannot be made beside {folders[path]}.")


def _turn(edit: FileEdit) -> tuple[bool, bool, int]:
    return edit.old != NO_FILE, edit.whole is not None, -len(edit.whole or ())


def _encoded(text: str, path: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise PatchFailed(f"The new lines of {path} are not valid Unicode.") from None


def _new_path(written: str | None) -> str:
    name = _inside(written or "")
    return name[2:] if name.startswith(("a/", "b/")) else name


def _inside(name: str) -> str:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or not name.isprintable() or len(name.encode()) > _LONGEST_PATH:
        raise PatchFailed(f"{name[:100]!r} is not a file name.")
    if name.startswith("/") or ".." in parts or ".git" in map(str.lower, parts):
        raise PatchFailed(f"{name} lies outside the project's source.")
    return "/".join(parts)


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES_SHOWN
    return ", ".join(names[:_MOST_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


class _OldText:
    """A file as it was, to tell whether a plain block of code is the whole of its new text."""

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
