"""A change, as the bytes of each file before and after it.

Git only lists files and hands over their bytes. They are compared here, so no attribute, driver
or setting of the repository has a say in what changed.
"""

import io
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from falsetrust.changes.git import UNTRACKED, Diff, Entry, Listed, WorkTree, has_content
from falsetrust.errors import InputError
from falsetrust.languages import MAX_BYTES
from falsetrust.util.lines import differences

MAX_TOTAL_BYTES = 100_000_000
"""Of the files on each side of a change. Further ones are unreadable."""
_PLAIN, _EXECUTABLE, _LINK, _SUBMODULE = "100644", "100755", "120000", "160000"


@dataclass(frozen=True)
class Version:
    """One side of a changed file."""

    mode: str
    content: bytes | None
    """None if it is too large, missing, or not a plain file."""

    @property
    def is_executable(self) -> bool:
        return self.mode == _EXECUTABLE


@dataclass(frozen=True)
class ChangedFile:
    path: str
    old: Version | None
    new: Version | None

    @property
    def status(self) -> Literal["added", "deleted", "modified"]:
        return "added" if self.old is None else "deleted" if self.new is None else "modified"

    @property
    def kind(self) -> Literal["text", "binary", "link", "submodule", "unreadable"]:
        """It is text only if both sides are."""
        sides = [side for side in (self.old, self.new) if side]
        if any(side.mode == _SUBMODULE for side in sides):
            return "submodule"
        if any(side.mode == _LINK for side in sides):
            return "link"
        if any(side.content is None for side in sides):
            return "unreadable"
        return "binary" if any(b"\0" in (side.content or b"") for side in sides) else "text"

    @property
    def executable(self) -> bool:
        return self.new is not None and self.new.is_executable

    @cached_property
    def lines(self) -> tuple[range, ...]:
        """Those added or edited, from 1. An empty range starts at the line before a deletion."""
        old, new = (io.BytesIO(_unix(side)).readlines() for side in (self.old, self.new))
        return tuple(
            range(added.start + 1, added.stop + 1) if added else added
            for _, added in differences(old, new)
        )


@dataclass(frozen=True)
class Change:
    files: tuple[ChangedFile, ...]
    """A rename is a deletion and an addition, so that a policy sees both paths."""
    repository: WorkTree | None = None
    base: str = ""
    """The revision that the files are compared with."""
    head: str | None = None
    """The commit, or None for a work tree."""
    target: str = ""
    """The revision that it is to join: for `A...B`, A itself, and otherwise `base`."""
    others: tuple[ChangedFile, ...] = ()
    """Changed too, and not to be judged. Context comes from their new versions."""
    private: tuple[str, ...] = ()
    """Globs of the files that are never shown as context."""

    def only(self, keep: Callable[[ChangedFile], bool]) -> "Change":
        kept = {file.path: file for file in self.files if keep(file)}
        rest = (file for file in self.files if file.path not in kept)
        return replace(self, files=tuple(kept.values()), others=(*self.others, *rest))

    @cached_property
    def base_files(self) -> dict[str, str]:
        """The blob of each plain file of the base revision, by path."""
        return self.repository.files(self.base) if self.repository else {}

    def base_file(self, path: str) -> bytes | None:
        """A plain file of `target`, so that branching from an old commit escapes no policy."""
        if self.repository is None:
            return None
        blob = self.repository.files(self.target, path).get(path)
        return self.repository.git("cat-file", "blob", blob) if blob else None


def read_commit(repo: Path | str, commit: str) -> Change:
    """What a commit changed from its first parent. The repository may be bare."""
    return change_of(Diff.of_commit(WorkTree(Path(repo).resolve()), commit))


def read_diff(repo: Path | str, revision: str) -> Change:
    """From a revision to the work tree or, for `A...B`, from where B left A to B."""
    if (work_tree := WorkTree.around(Path(repo).resolve())) is None:
        raise InputError(f"{repo} is not in a git repository.", "Name a folder of one.")
    diff = Diff.since(work_tree, revision)
    return change_of(diff, work_tree.untracked if diff.of_work_tree else ())


def read_file(path: str, before: str | None, after: str | None) -> Change:
    """A change to one file, with no repository around it. None is a file that does not exist."""

    def version(text: str | None) -> Version | None:
        content = (text or "").encode(errors="backslashreplace")
        fitting = content if len(content) <= MAX_BYTES else None
        return None if text is None else Version(_PLAIN, fitting)

    return Change(() if before == after else (ChangedFile(path, version(before), version(after)),))


def change_of(diff: Diff, untracked: Iterable[Path] = (), private: Sequence[str] = ()) -> Change:
    repository = diff.work_tree
    listed = dict.fromkeys(untracked, UNTRACKED) | diff.changes
    named = sorted((path.relative_to(repository.root).as_posix(), path) for path in listed)

    def blobs(entries: Iterable[Entry]) -> dict[str, bytes]:
        plain = [entry.blob for entry in entries if entry.mode.startswith("100")]
        return repository.blobs(plain, MAX_BYTES, MAX_TOTAL_BYTES)

    def stored(entry: Entry) -> Version | None:
        return Version(entry.mode, contents.get(entry.blob)) if entry.exists else None

    if diff.of_work_tree:  # Git also lists a file that was only touched.
        named = [(name, path) for name, path in named if not _is_as_stored(path, listed[path])]
    contents = blobs(listed[path].old for _, path in named)
    contents |= blobs(listed[path].new for _, path in named if not diff.of_work_tree)
    files, room = [], MAX_TOTAL_BYTES
    for name, path in named:
        old, new = stored(listed[path].old), stored(listed[path].new)
        if diff.of_work_tree:
            new = _on_disk(path, listed[path].new, min(room, MAX_BYTES))
            room -= len(new.content or b"") if new else 0
            if _is_checkout(old, new):
                continue
        files.append(ChangedFile(name, old, new))
    return Change(tuple(files), repository, diff.base, diff.head, diff.target, (), tuple(private))


def _is_as_stored(path: Path, listed: Listed) -> bool:
    try:
        is_same = listed.old_blob and has_content(path, listed.old_blob)
        return bool(is_same) and listed.old.mode == listed.new.mode
    except OSError:
        return False


def _is_checkout(old: Version | None, new: Version | None) -> bool:
    """Whether `new` is what git may have written for `old`, with other line ends."""
    if old is None or new is None or old.content is None or new.content is None:
        return old is None and new is None
    return old.mode == new.mode and b"\0" not in old.content and _unix(old) == _unix(new)


def _unix(version: Version | None) -> bytes:
    return (version.content or b"").replace(b"\r\n", b"\n") if version else b""


def _on_disk(path: Path, entry: Entry, at_most: int) -> Version | None:
    """A link is not followed: it could point at a secret."""
    try:
        if os.path.realpath(path.parent) != str(path.parent):
            return None
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            is_submodule = entry.mode == _SUBMODULE or os.path.lexists(path / ".git")
            return Version(_SUBMODULE, None) if is_submodule else None
        if not stat.S_ISREG(mode):
            return Version(_LINK if stat.S_ISLNK(mode) else _PLAIN, None)
        with path.open("rb") as stream:
            content = stream.read(at_most + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return Version(_PLAIN, None)
    # Git knows whether this file system keeps modes.
    git_mode = entry.mode if entry.exists else _EXECUTABLE if mode & stat.S_IXUSR else _PLAIN
    return Version(git_mode, content if len(content) <= at_most else None)
