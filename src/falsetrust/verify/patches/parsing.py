"""Read a unified diff as models write it. The counts in its hunk headers are not trusted."""

import re
from dataclasses import dataclass, field

from falsetrust.records import Verdict

NO_FILE = "/dev/null"

_HUNK = re.compile(r"@@(?:\s*-(\d{1,9})(?:,(\d+))?)?")
_GIT = re.compile(r"diff (?:-\S+ )+(\S+) (\S+)")
_ENVELOPE = re.compile(r"\*\*\* (Update|Add|Delete) File: (.+)")
_UNSUPPORTED = re.compile(r"(rename|copy) from |GIT binary patch|Binary files |\*\*\* Move to: ")
# What `git format-patch` puts around a diff: the message and its summary, and git's version.
_NO_DIFF = r"(?:(?!^@@|^\+\+\+ ).)*?"
_MAIL = re.compile(
    rf"\A(?>{_NO_DIFF}^---\r?\n){_NO_DIFF}(?=^diff )|^-- ?\r?\n\d+\.\d[^\n]*+\s*+\Z", re.M | re.S
)
_NOISE = re.compile(
    r"\\ |index \w+\.\.\w+|Index: |={20,}$|(old|new|new file|deleted file) mode \d|"
    r"\*\*\* (Begin Patch|End Patch|End of File)"
)


class PatchFailed(Exception):
    """Why a diff cannot be applied, in words that a model may be shown."""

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

    @property
    def old(self) -> list[str]:
        return [text for mark, text in self.lines if mark != "+"]

    @property
    def changes(self) -> bool:
        return any(mark != " " for mark, _ in self.lines)


@dataclass
class FileDiff:
    old: str | None = None
    new: str | None = None
    """Both are None where the diff names no file."""
    hunks: list[Hunk] = field(default_factory=list)


def is_header(line: str) -> bool:
    return line.startswith(("@@", "--- ", "+++ ")) or any(
        pattern.match(line) for pattern in (_GIT, _ENVELOPE, _NOISE, _UNSUPPORTED)
    )


def parse_diff(diff: str) -> list[FileDiff]:
    """The files that the diff changes, with only the hunks that change something."""
    lines = re.split(r"\r?\n", _MAIL.sub("", diff))
    files = [FileDiff()]
    hunk: Hunk | None = None
    for number, line in enumerate(lines):
        if named := _file_header(lines, number, inside_hunk=hunk is not None):
            files.append(named)
            hunk = None
        elif header := _HUNK.match(line):
            files[-1].hunks.append(hunk := _hunk(header))
        elif _UNSUPPORTED.match(line):
            raise PatchFailed("The diff renames a file or changes a binary one: change only text.")
        elif not _NOISE.match(line) and (hunk or line.startswith(("+", "-", " "))):
            if hunk is None:
                files[-1].hunks.append(hunk := Hunk())
            # Models drop the space before a line of context, above all an empty one.
            marked = line.startswith(("+", "-", " "))
            hunk.lines.append((line[0], line[1:]) if marked else (" ", line))
    for file in files:
        file.hunks = [_trimmed(hunk) for hunk in file.hunks if hunk.changes]
    return [file for file in files if file.hunks or file.new == NO_FILE]


def _file_header(lines: list[str], number: int, *, inside_hunk: bool) -> FileDiff | None:
    line = lines[number]
    if git := _GIT.match(line):
        return FileDiff(_path(git[1]), _path(git[2]))
    if envelope := _ENVELOPE.match(line):
        action, path = envelope[1], _path(envelope[2])
        return FileDiff(
            NO_FILE if action == "Add" else path, NO_FILE if action == "Delete" else path
        )
    first = max(0, number - line.startswith("+++ "))
    old, new, following = [*lines[first : first + 3], "", ""][:3]
    # Inside a hunk, "-- a" replaced by "++ b" looks the same, but no hunk header follows it.
    paired = old.startswith("--- ") and new.startswith("+++ ")
    if paired and (not inside_hunk or following.startswith("@@") or NO_FILE in old + new):
        return FileDiff(_path(old[4:]), _path(new[4:]))
    if line.startswith(("--- ", "+++ ")) and not inside_hunk:
        return FileDiff(_path(line[4:]), _path(line[4:]))
    return None


def _path(written: str) -> str:
    undated = re.split(r"\t| \d{4}-\d\d-\d\d | \(", written.strip())[0]
    return undated.strip(" \"'`").replace("\\", "/")


def _hunk(header: re.Match[str]) -> Hunk:
    if header[1] is None:
        return Hunk()
    only_inserts = header[2] == "0"
    return Hunk(int(header[1]) - (not only_inserts), only_inserts=only_inserts)


def _trimmed(hunk: Hunk) -> Hunk:
    """Empty lines at the end may only be the gap before the next hunk."""
    while hunk.lines[-1] == (" ", ""):
        hunk.lines.pop()
    return hunk
