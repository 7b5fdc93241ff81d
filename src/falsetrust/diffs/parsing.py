"""Read diffs, `*** Begin Patch` and search and replace blocks as models write them.

The counts in hunk headers are not trusted.
"""

import re
from dataclasses import dataclass, field

from falsetrust.records import Verdict

NO_FILE = "/dev/null"
SEARCH = re.compile(r"^[ \t]*+[<-]{5,9} ?(?:SEARCH|ORIGINAL)>?[ \t]*$", re.MULTILINE)
REPLACE = re.compile(r"[ \t]*+[>+]{5,9} ?(?:REPLACE|UPDATED)[ \t]*$")
END_OF_PATCH = "*** End Patch"

_DIVIDER = re.compile(r"[ \t]*+={5,9}[ \t]*$")
_START_LINE = re.compile(r":start_line: ?(\d{1,9})[ \t]*$")
_HUNK = re.compile(r"@@(?:\s*+-(\d{1,9})(?:,(\d+))?)?(.*)")
_GIT = re.compile(r'diff (?:-\S+ )+("[^"]+"|\S+) ("[^"]+"|\S+)')
_ENVELOPE = re.compile(r"\*\*\* (Update|Add|Delete) File: (.+)")
_MOVE = re.compile(r"(rename|copy|\*\*\* Move) (from|to):? (.+)")
_MODE = re.compile(r"(new|deleted) file mode \d")
_BINARY = re.compile(r"GIT binary patch|Binary files ")
# What `git format-patch` puts around a diff: the message and its summary, and git's version.
_NO_DIFF = r"(?:(?!^@@|^\+\+\+ ).)*?"
_MAIL = re.compile(
    rf"\A(?>{_NO_DIFF}^---\r?\n){_NO_DIFF}(?=^diff )|^-- ?\r?\n\d+\.\d[^\n]*+\s*+\Z", re.M | re.S
)
_NOISE = re.compile(
    r"\\ |index \w+\.\.\w+|Index: |={20,}$|(old|new) mode \d|(dis)?similarity index \d|"
    r"\*\*\* (Begin Patch|End Patch|End of File)"
)


class PatchFailed(Exception):
    """Why a patch cannot be applied, in words that a model may be shown."""

    @property
    def verdict(self) -> Verdict:
        return Verdict("patch_failed", False, None, str(self), str(self))


@dataclass
class Hunk:
    start: int | None = None
    """The line at which the header says that it begins, counted from 0."""
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each line's mark (a space, - or +) and its text."""
    only_inserts: bool = False
    """The header says that it holds no old line."""
    anchors: list[str] = field(default_factory=list)
    """Lines that stand above it, such as its class and then its method."""
    anchored: bool = False
    """The anchors are its address, and not a remark after its line numbers."""
    at_end: bool = False
    searched: bool = False
    """From a search block, whose text may begin and end in the middle of a line."""

    @property
    def old(self) -> list[str]:
        return [text for mark, text in self.lines if mark != "+"]

    @property
    def new(self) -> list[str]:
        return [text for mark, text in self.lines if mark != "-"]

    @property
    def changes(self) -> bool:
        return any(mark != " " for mark, _ in self.lines)


@dataclass
class FileEdit:
    old: str | None = None
    new: str | None = None
    """Both are None where the patch names no file."""
    hunks: list[Hunk] = field(default_factory=list)
    whole: list[str] | None = None
    """The lines of a plain block of code, which may be the file's new text."""
    moved: bool = False
    copied: bool = False
    fault: str = ""
    """Why it cannot be made, which matters only if the file does."""


def is_header(line: str) -> bool:
    return line.startswith(("@@", "--- ", "+++ ")) or any(
        pattern.match(line) for pattern in (_GIT, _ENVELOPE, _NOISE, _MOVE, _MODE, _BINARY)
    )


def parse_diff(diff: str) -> list[FileEdit]:
    """The files that the diff changes, with only the hunks that change something."""
    lines = re.split(r"\r?\n", _MAIL.sub("", diff))
    files = [FileEdit()]
    hunk: Hunk | None = None
    enveloped = ended = False
    for number, line in enumerate(lines):
        file = files[-1]
        if named := _file_header(lines, number, inside_hunk=hunk is not None):
            files.append(named)
            hunk, ended, enveloped = None, False, line.startswith("***")
        elif ended or line.startswith(END_OF_PATCH):
            hunk, ended = None, True
        elif header := _HUNK.match(line):
            file.hunks.append(hunk := _hunk(header))
            hunk.at_end = enveloped and not hunk.anchors and _adds_only(lines, number + 1)
        elif hunk and line.startswith("*** End of File"):
            hunk.at_end = True
        elif (hunk is None or line.startswith("***")) and _describe(file, line):
            continue
        elif not _NOISE.match(line) and (hunk or line.startswith(("+", "-", " "))):
            if hunk is None:
                file.hunks.append(hunk := Hunk())
            # Models drop the space before a line of context, above all an empty one.
            marked = line.startswith(("+", "-", " "))
            hunk.lines.append((line[0], line[1:]) if marked else (" ", line))
    for file in files:
        file.hunks = _changing(file.hunks)
    return [
        file
        for file in files
        if file.hunks or file.moved or file.copied or file.fault or NO_FILE in (file.old, file.new)
    ]


def parse_search(lines: list[str], path: str | None) -> FileEdit:
    """One search and replace block, from its first marker to its last."""
    body, start = lines[1:-1], None
    if body and (stated := _START_LINE.match(body[0])):
        start = int(stated[1]) - 1
        body = body[2:] if body[1:2] == ["-------"] else body[1:]
    dividers = [at for at, line in enumerate(body) if _DIVIDER.match(line)]
    if len(dividers) > 1:  # A heading's underline is seldom just as long as the markers.
        dividers = [at for at in dividers if body[at].strip() == "======="]
    if len(dividers) != 1 or not REPLACE.match(lines[-1]):
        fault = "A search and replace block needs one ======= line and its closing marker."
        return FileEdit(path, path, fault=fault)
    hunk = replacing(body[: dividers[0]], body[dividers[0] + 1 :], start)
    return FileEdit(path, path, [hunk] * hunk.changes)


def replacing(old: list[str], new: list[str], start: int | None) -> Hunk:
    """The lines that both begin and end with are context."""
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    runs = (
        (" ", old[:head]),
        ("-", old[head : len(old) - tail]),
        ("+", new[head : len(new) - tail]),
        (" ", old[len(old) - tail :]),
    )
    return Hunk(start, [(mark, line) for mark, run in runs for line in run], searched=True)


def _alike(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def _file_header(lines: list[str], number: int, *, inside_hunk: bool) -> FileEdit | None:
    line = lines[number]
    if git := _GIT.match(line):
        return FileEdit(_path(git[1]), _path(git[2]))
    if envelope := _ENVELOPE.match(line):
        action, path = envelope[1], _path(envelope[2])
        return FileEdit(
            NO_FILE if action == "Add" else path, NO_FILE if action == "Delete" else path
        )
    first = max(0, number - line.startswith("+++ "))
    old, new, following = [*lines[first : first + 3], "", ""][:3]
    # Inside a hunk, "-- a" replaced by "++ b" looks the same, but no hunk header follows it.
    paired = old.startswith("--- ") and new.startswith("+++ ")
    plain = NO_FILE in old + new or (old.startswith("--- a/") and new == f"+++ b/{old[6:]}")
    if paired and (not inside_hunk or following.startswith("@@") or plain):
        # The pair's first line only ends the hunk before it.
        return FileEdit() if first == number else FileEdit(_path(old[4:]), _path(new[4:]))
    if line.startswith(("--- ", "+++ ")) and not inside_hunk:
        return FileEdit(_path(line[4:]), _path(line[4:]))
    return None


def _describe(file: FileEdit, line: str) -> bool:
    """Take in a line that says what becomes of the whole file. False if it is no such line."""
    if move := _MOVE.match(line):
        if move[2] == "from":
            file.old = _path(move[3])
        else:
            file.new, file.copied, file.moved = _path(move[3]), move[1] == "copy", move[1] != "copy"
    elif mode := _MODE.match(line):
        file.old, file.new = (NO_FILE, file.new) if mode[1] == "new" else (file.old, NO_FILE)
    elif _BINARY.match(line):
        file.fault = "The diff changes a binary file: change only text."
    else:
        return False
    return True


def _path(written: str) -> str:
    undated = re.split(r"\t| \d{4}-\d\d-\d\d | \(", written.strip())[0]
    return undated.strip(" \"'`").replace("\\", "/")


def _hunk(header: re.Match[str]) -> Hunk:
    numbered = header[1] is not None
    # After "@@ -1 +1 @@" or "@@ ... @@" comes a heading. After a lone "@@" comes an anchor.
    before, _, after = header[3].partition("@@")
    anchor = (after if numbered or after.strip() else before).strip()
    anchors = [anchor] if re.search(r"\w", anchor) else []
    if not numbered:
        return Hunk(anchors=anchors, anchored=bool(anchors))
    only_inserts = header[2] == "0"
    return Hunk(int(header[1]) - (not only_inserts), only_inserts=only_inserts, anchors=anchors)


def _adds_only(lines: list[str], start: int) -> bool:
    """In `*** Begin Patch`, added lines with nothing to place them go at the end of the file."""
    for at in range(start, len(lines)):
        if lines[at] and not lines[at].startswith("+"):
            return lines[at].startswith(("@@", "***"))
    return True


def _changing(hunks: list[Hunk]) -> list[Hunk]:
    """A hunk that changes nothing is there to say where the next one is."""
    kept: list[Hunk] = []
    anchors: list[str] = []
    anchored = False
    for hunk in hunks:
        anchors += hunk.anchors
        anchored |= hunk.anchored
        if not hunk.changes:
            anchors += [line.strip() for line in hunk.old if line.strip()][:1]
            continue
        # Empty lines at the end may only be the gap before the next hunk.
        while hunk.lines[-1] == (" ", ""):
            hunk.lines.pop()
        hunk.at_end &= bool(hunk.old) or not anchors
        hunk.anchors, hunk.anchored, anchors, anchored = anchors, anchored, [], False
        kept.append(hunk)
    return kept
