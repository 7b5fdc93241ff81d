"""A change as a judge is shown it: every changed line, and as much context as the budget allows.

Each line of code starts with `+`, `-` or a space, so that none can pass for a heading.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Literal, NamedTuple

from falsetrust.changes.context import Context, Excerpt
from falsetrust.changes.reading import Change, ChangedFile, Version
from falsetrust.languages import MAX_BYTES, Prepared
from falsetrust.languages.redaction import (
    Aliases,
    addressing,
    deceiving,
    redacted_path,
    visible,
)
from falsetrust.languages.source import Source, decoded, syntax_of
from falsetrust.util.lines import differences

VERSION = 1
"""A gate holds only for its own. Raise it with any change to what a judge is shown."""

# In characters. Two views of a full part come to about 7,000 tokens.
MAX_PART = 12_000
MAX_CHANGED = 10_000
"""Of a part's changed lines, with the headings that they need."""
MAX_CONTEXT = 6_000
MAX_PARTS = 12
MAX_FILES = 300

_NEIGHBOURS = 3
_MOST_EXCERPTS = 1_500
_TOO_LARGE = (
    f"The change is too large to judge: the limits are {MAX_FILES} files, and {MAX_PARTS} parts "
    f"of {MAX_CHANGED:,} characters of changed lines."
)
_NOT_TEXT = {
    "binary": "It is a binary file.",
    "link": "It is a symbolic link.",
    "submodule": "It is a submodule.",
    "unreadable": f"It is larger than {MAX_BYTES:,} bytes, or cannot be read.",
}


@dataclass(frozen=True)
class Edit:
    """What a part changes in one file."""

    path: str
    language: str
    """Or `text`."""
    line: int
    """The first that changed, in the new version and from 1."""
    functions: tuple[str, ...]
    added: str
    removed: str


@dataclass(frozen=True)
class Part(Prepared):
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Objection:
    """Why a change needs review, whatever a judge says of it."""

    path: str
    line: int
    cause: Literal["suspect-text", "not-judged"]
    why: str


@dataclass(frozen=True)
class PreparedChange:
    parts: tuple[Part, ...]
    objections: tuple[Objection, ...]


class _Row(NamedTuple):
    sign: str
    source: Source
    line: int

    @property
    def title(self) -> str:
        around = self.source.around(self.line)
        return around.title[:100] if around else ""

    @property
    def size(self) -> int:
        return len(visible(self.source.code[self.line])) + 2


class _Listing:
    """The lines of a file's two versions, merged as in a diff. An unchanged file is both."""

    def __init__(self, old: Source, new: Source, note: str) -> None:
        self.old, self.new, self.note = old, new, note
        self.rows: list[_Row] = []
        self.numbers: list[int] = []
        """Of each row in the new version, from 1. A removed one has that of the row before it."""
        self.row_of: dict[tuple[Source, int], int] = {}
        before, after = ([side.code[n] for n in side.filled] for side in (old, new))
        end = range(len(before), len(before)), range(len(after), len(after))
        done = 0
        for removed, added in [*differences(before, after), end]:
            for place in range(done, added.start):
                self.row_of[old, old.filled[place + removed.start - added.start]] = len(self.rows)
                self._add(" ", new, place)
            for sign, source, places in (("-", old, removed), ("+", new, added)):
                for place in places:
                    self._add(sign, source, place)
            done = added.stop

    def _add(self, sign: str, source: Source, place: int) -> None:
        self.row_of[source, source.filled[place]] = len(self.rows)
        self.rows.append(_Row(sign, source, source.filled[place]))
        previous = self.numbers[-1] if self.numbers else 1
        self.numbers.append(previous if sign == "-" else source.filled[place] + 1)

    @cached_property
    def changed(self) -> list[int]:
        return [number for number, row in enumerate(self.rows) if row.sign != " "]

    def heading(self, path: Callable[[str], str] = str) -> str:
        old, new = (visible(path(side.path)) for side in (self.old, self.new))
        return f"## {new} ({f'renamed from {old}, ' if self.is_renamed else ''}{self.note})"

    @property
    def is_renamed(self) -> bool:
        return self.old.path != self.new.path


class _Page:
    """The rows that one part shows."""

    def __init__(self) -> None:
        self.shown: dict[_Listing, set[int]] = {}
        self.own: dict[_Listing, list[int]] = {}
        """The changed rows that this part answers for."""
        self.size = 0

    def add(self, listing: _Listing, rows: Iterable[int], limit: int) -> bool:
        """All of the rows, or none if the page would outgrow `limit`."""
        shown = self.shown.get(listing, set())
        new = set(rows) - shown
        size = 0 if listing in self.shown else len(listing.heading()) + 2
        for number in new:
            is_first = number - 1 not in new and number - 1 not in shown
            row = listing.rows[number]
            size += row.size + (len(row.title) + 15 if is_first else 0)
        if self.size + size > limit:
            return False
        self.shown.setdefault(listing, shown).update(new)
        self.size += size
        return True

    def view(self, aliases: Aliases | None = None) -> str:
        """It is redacted if there are `aliases`."""
        lines = []
        for listing, shown in self.shown.items():
            lines += ["", listing.heading(redacted_path if aliases else str)]
            for number in sorted(shown):
                sign, source, line = row = listing.rows[number]
                if number - 1 not in shown:
                    title = aliases(row.title) if aliases else row.title
                    lines.append(visible(f"@@ line {listing.numbers[number]} {title}".rstrip()))
                code = aliases(source.redacted(line)) if aliases else source.code[line]
                lines.append(sign + visible(code))
        return "\n".join(lines[1:])


def prepare(change: Change) -> PreparedChange:
    objections = [
        Objection(file.path, 1, "not-judged", _NOT_TEXT[file.kind])
        for file in change.files
        if file.kind != "text"
    ]
    files = [file for file in change.files if file.kind == "text"]
    listings: list[_Listing] = []
    pages: list[_Page] = []
    for old, new in _with_renames(files) if len(files) <= MAX_FILES else ():
        listings.append(listing := _listing(old, new))
        objections += islice(_suspect(listing, new), 1)
        objections += _place(listing, pages)
        if len(pages) > MAX_PARTS:
            break
    if len(files) > MAX_FILES or len(pages) > MAX_PARTS:
        too_large = Objection(files[0].path, 1, "not-judged", _TOO_LARGE)
        return PreparedChange((), (*objections, too_large))
    remaining = {file.path for file in files if file.new}
    context = Context(change, (one.new for one in listings if one.new.path in remaining))
    by_source = {source: one for one in listings for source in (one.old, one.new)}
    for page in pages:
        _add_context(page, context, by_source)
    parts, unjudged = [], {file.path for file in change.others}
    for number, page in enumerate(pages, 1):
        opening = f"Part {number} of {len(pages)} of the change.\n\n" if len(pages) > 1 else ""
        older = (one.old for one in page.shown if one.old.path not in unjudged)
        aliases = Aliases({name for source in older for name in source.all_names})
        views = dict.fromkeys(opening + view for view in (page.view(), page.view(aliases)))
        parts.append(Part(tuple(views), None, tuple(map(_edit, page.own, page.own.values()))))
    return PreparedChange(tuple(parts), tuple(objections))


def _with_renames(files: Sequence[ChangedFile]) -> Iterator[tuple[ChangedFile, ChangedFile]]:
    """Each file, after the one that holds its old version.

    A file that gets another suffix is new: text that was never run may now be.
    """

    def lines(version: Version | None) -> set[bytes]:
        return set((version.content or b"").splitlines()) if version else set()

    deleted = {file.path: (file, lines(file.old)) for file in files if file.new is None}
    origins = {}
    for file in (file for file in files if file.old is None):
        new, suffix = lines(file.new), posixpath.splitext(file.path)[1]
        alike = [
            (len(old & new) / max(len(old), len(new), 1), path)
            for path, (_, old) in deleted.items()
            if posixpath.splitext(path)[1] == suffix
        ]
        if alike and max(alike)[0] > 0.5:
            origins[file.path] = deleted.pop(max(alike)[1])[0]
    for file in files:
        if file.new or file.path in deleted:
            yield origins.get(file.path, file), file


def _listing(before: ChangedFile, after: ChangedFile) -> _Listing:
    syntax = syntax_of(after.path)
    sides = (before.path, before.old), (after.path, after.new)
    texts = [(path, decoded(v.content or b"", syntax) if v else "") for path, v in sides]
    old, new = (Source(*text, syntax) for text in texts)
    if old.syntax != new.syntax:
        old, new = (Source(*text, None) for text in texts)
    listing = _Listing(old, new, "changed")
    if before.old is None or after.new is None:
        listing.note = "new file" if before.old is None else "deleted"
    elif before.old.content == after.new.content:
        listing.note = "same content"
    elif not listing.changed:
        listing.note = "only comments, blank space or line ends changed"
    if after.new and after.executable != (before.old is not None and before.old.is_executable):
        listing.note += ", made executable" if after.executable else ", no longer executable"
    return listing


def _suspect(listing: _Listing, file: ChangedFile) -> Iterator[Objection]:
    """Only what the change adds counts. Older text is not its author's, and is redacted too."""
    new = listing.new
    if file.old is None and (why := deceiving(file.path) or addressing([file.path], "Its path")):
        yield Objection(file.path, 1, "suspect-text", why)
    known = set(listing.old.text.split("\n"))
    for number, text in enumerate(new.text.split("\n")):
        if text not in known and (why := deceiving(text, new.bare[number] if new.syntax else "")):
            yield Objection(file.path, number + 1, "suspect-text", why)
    added = [row.line for row in listing.rows if row.sign == "+"]
    for line, why in new.addressing(added):
        yield Objection(file.path, line + 1, "suspect-text", why)


def _place(listing: _Listing, pages: list[_Page]) -> Iterator[Objection]:
    """Put its changed rows on the last page and on new ones, a whole function at a time."""
    groups: list[list[int]] = []
    last: object = listing
    for number in listing.changed:
        around = (row := listing.rows[number]).source.around(row.line)
        title = around.ancestry[:2][-1].title if around else ""
        groups += [[]] if title != last else []
        groups[-1].append(number)
        last = title

    def put(rows: list[int]) -> bool:
        for page in (*pages[-1:], _Page()):
            if page.add(listing, rows, MAX_CHANGED):
                page.own.setdefault(listing, []).extend(rows)
                pages.extend([] if page in pages[-1:] else [page])
                return True
        return False

    for group in groups or [[]]:
        if len(pages) > MAX_PARTS or put(group):
            continue
        for rows in [[number] for number in group] or [group]:
            if len(pages) <= MAX_PARTS and not put(rows):
                why = f"It has a line of more than {MAX_CHANGED:,} characters."
                yield Objection(listing.new.path, _line(listing, rows), "not-judged", why)
                return


def _add_context(page: _Page, context: Context, listings: dict[Source, _Listing]) -> None:
    limit = min(MAX_PART, page.size + MAX_CONTEXT)
    changed: dict[Source, list[int]] = defaultdict(list)
    for listing, numbers in page.own.items():
        for number in numbers:
            changed[listing.rows[number].source].append(listing.rows[number].line)
    excerpts = context.excerpts([Excerpt(*one) for one in changed.items()])
    for distance in range(1, _NEIGHBOURS + 1):
        for listing, numbers in page.own.items():
            near = {n + step for n in numbers for step in (-distance, distance)}
            page.add(listing, (n for n in near if 0 <= n < len(listing.rows)), limit)
    # What a moved file holds may now be run, or served.
    moved = [Excerpt(one.new, one.new.filled[:40]) for one in page.own if one.is_renamed]
    for source, lines in chain(islice(excerpts, _MOST_EXCERPTS), moved):
        if source not in listings:
            listings[source] = _Listing(source, source, "for context")
        row_of = listings[source].row_of
        rows = [row_of[source, line] for line in lines if (source, line) in row_of]
        if rows:
            # Lines that were removed or added among these belong to the excerpt.
            page.add(listings[source], _with_changes(listings[source], rows), limit)
        if limit - page.size < 100:
            break


def _with_changes(listing: _Listing, rows: list[int]) -> Iterator[int]:
    for number in rows:
        yield number
        while (number := number - 1) >= 0 and listing.rows[number].sign == "-":
            if number in rows:
                break
            yield number


def _line(listing: _Listing, numbers: Sequence[int]) -> int:
    """The first added line or, where lines were only removed, the one before them."""
    added = [number for number in numbers if listing.rows[number].sign == "+"]
    return listing.numbers[(added or numbers)[0]] if numbers else 1


def _edit(listing: _Listing, numbers: list[int]) -> Edit:
    rows = [listing.rows[number] for number in numbers]
    around = filter(None, (row.source.around(row.line) for row in rows))
    functions = dict.fromkeys(one.title for one in around if one.kind == "function" and one.names)
    added, removed = ("\n".join(r.source.code[r.line] for r in rows if r.sign == s) for s in "+-")
    language = listing.new.syntax.language if listing.new.syntax else "text"
    line = _line(listing, numbers)
    return Edit(listing.new.path, language, line, tuple(functions), added, removed)
