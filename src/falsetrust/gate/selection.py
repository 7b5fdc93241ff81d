"""The files that a check covers, each with what git says that it was before."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from falsetrust.changes import Change
from falsetrust.changes.git import UNTRACKED, Diff, Entry, Listed, WorkTree, has_content
from falsetrust.changes.reading import change_of
from falsetrust.errors import InputError
from falsetrust.languages import MAX_BYTES, TOO_LARGE, Unreadable

_DELETED = "The file was deleted."
_NOT_PLAIN = "It is a link, a submodule or otherwise not a plain file."


@dataclass(frozen=True)
class SourceFile:
    path: Path
    work_tree: WorkTree | None
    change: Listed | None
    """None where the whole file is checked."""

    @property
    def name(self) -> str:
        """From the repository's root, as GitHub wants it; with no repository, from here."""
        base = self.work_tree.root if self.work_tree else Path.cwd()
        inside = self.path.is_relative_to(base)
        return (self.path.relative_to(base) if inside else self.path).as_posix()

    def read(self) -> bytes:
        """One byte past the limit at most. A link is not followed: it could point at a secret."""
        if self.work_tree and self.change and self.change.is_committed:
            return _committed(self.work_tree, self.change.new)
        try:
            if self.path.resolve() != self.path or not stat.S_ISREG(self.path.lstat().st_mode):
                raise Unreadable(_NOT_PLAIN)
            with self.path.open("rb") as stream:
                return stream.read(MAX_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            raise Unreadable(_DELETED) from None
        except (OSError, RuntimeError) as error:
            raise Unreadable(f"It cannot be read: {getattr(error, 'strerror', error)}.") from None

    def read_old(self) -> bytes | None:
        """Empty for a new file, and None for one that was over the limit."""
        if self.work_tree and self.change and self.change.old_blob:
            return self.work_tree.blob(self.change.old_blob, MAX_BYTES)
        return b""

    def is_unchanged(self) -> bool:
        """Git also lists a file that was only touched, or checked out with other line ends."""
        if not (self.change and self.change.old_blob) or self.change.mode_changed:
            return False
        try:
            if not self.change.is_committed and has_content(self.path, self.change.old_blob):
                return True
            new, old = self.read(), self.read_old()
        except (Unreadable, OSError):
            return False
        if old is None or len(new) > MAX_BYTES:
            return False
        return old.replace(b"\r\n", b"\n") == new.replace(b"\r\n", b"\n")


class Selection:
    def __init__(
        self, paths: Sequence[Path | str], revision: str | None, *, tracked_only: bool
    ) -> None:
        self._revision, self._tracked_only = revision, tracked_only
        self._work_trees: dict[Path, WorkTree] = {}
        self._diffs: dict[Path, Diff] = {}
        self._exclude: tuple[str, ...] = ()
        self.paths = list(dict.fromkeys(map(absolute, paths)))

    def files(self, exclude: Sequence[str], ours: Collection[Path]) -> list[SourceFile]:
        """`ours` are the gate and the output, which are no part of the code unless git has them."""
        self._exclude = tuple(exclude)
        found = {file.path: file for path in self.paths for file in self._under(path)}
        return [
            file
            for path, file in sorted(found.items())
            if not any(fnmatchcase(file.name, glob) for glob in exclude)
            and (path not in ours or self.change_to(path))
            and not (self._tracked_only and self._is_untracked(file))
        ]

    def change(self, files: Sequence[SourceFile]) -> Change:
        """The change to these of `files()`. No excluded file is shown with it as context."""
        if len(self._diffs) != 1:
            raise InputError(
                "A gate that was fitted on changes judges one change to one repository.",
                "Give --diff REV, and paths that are in the same repository.",
            )
        [diff] = self._diffs.values()
        names = {file.name for file in files}
        change = change_of(diff, [file.path for file in files], self._exclude)
        return change.only(lambda file: file.path in names)

    def change_to(self, path: Path) -> SourceFile | None:
        """The file, if a checked repository tracks it and it may differ from the revision."""
        for diff in self._diffs.values():
            if path in diff.changes:
                return SourceFile(path, diff.work_tree, diff.changes[path])
        return None

    def hunks(self, file: SourceFile) -> list[range] | None:
        """The lines that changed. None where the whole file is checked, or git does not know it."""
        diff = self._diffs.get(file.work_tree.root) if file.work_tree else None
        return diff.hunks(file.name) if diff and file.path in diff.changes else None

    def holds(self, folder: Path) -> bool:
        """Whether the author of the checked code could have put files in `folder`."""
        trees = [(self._work_tree(path) or WorkTree(path)).root for path in self.paths]
        return any(folder.is_relative_to(tree) for tree in trees)

    def _is_untracked(self, file: SourceFile) -> bool:
        if file.work_tree is None:
            raise InputError(f"{file.path} is not in a git repository.", "Drop --tracked-only.")
        return file.path not in file.work_tree.tracked and not self.change_to(file.path)

    def _work_tree(self, path: Path) -> WorkTree | None:
        found = WorkTree.around(path)
        return found and self._work_trees.setdefault(found.root, found)

    def _under(self, path: Path) -> list[SourceFile]:
        work_tree = self._work_tree(path)
        if self._revision is None:
            files = [SourceFile(file, work_tree, None) for file in _contents(path, work_tree)]
        elif work_tree is None:
            raise InputError(f"{path} is not in a git repository.", "Leave out --diff.")
        else:
            files = self._changed(path, work_tree, self._revision)
        if not files and not os.path.lexists(path):
            raise InputError(f"There is no file or folder {path}.", "Check its name.")
        if not files and self._revision is None:
            raise InputError(f"{path} holds no files.", "Name the folder that holds the code.")
        return files

    def _changed(self, path: Path, work_tree: WorkTree, revision: str) -> list[SourceFile]:
        if work_tree.root not in self._diffs:
            self._diffs[work_tree.root] = Diff.since(work_tree, revision)
        diff = self._diffs[work_tree.root]
        untracked = work_tree.untracked if diff.of_work_tree else ()
        changes = dict.fromkeys(untracked, UNTRACKED) | diff.changes
        found = {file: change for file, change in changes.items() if _within(file, path)}
        tracked = any(_within(file, path) for file in work_tree.tracked)
        if not found and (path.is_symlink() or not tracked):
            # Git ignores it, or sees no change behind a link, yet the user named it.
            found = dict.fromkeys(_contents(path, None), UNTRACKED)
        return [SourceFile(file, work_tree, change) for file, change in found.items()]


def absolute(path: Path | str) -> Path:
    """Links are resolved up to the work tree. One inside it is the author's, and is left."""
    full = Path(os.path.abspath(path))
    if work_tree := WorkTree.around(full):
        return work_tree.root.resolve() / full.relative_to(work_tree.root)
    return Path(os.path.realpath(full))


def _committed(work_tree: WorkTree, entry: Entry) -> bytes:
    if not entry.mode.startswith("100"):
        raise Unreadable(_NOT_PLAIN if entry.exists else _DELETED)
    if (content := work_tree.blob(entry.blob, MAX_BYTES)) is None:
        raise Unreadable(TOO_LARGE)
    return content


def _within(file: Path, path: Path) -> bool:
    return f"{file}/".startswith(f"{path}/")


def _contents(path: Path, work_tree: WorkTree | None) -> list[Path]:
    if path.is_symlink() or not path.is_dir():
        return [path] if os.path.lexists(path) else []
    known = work_tree.tracked | work_tree.untracked if work_tree else set()
    return [f for f in known if _within(f, path) and os.path.lexists(f)] or list(_walk(path))


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.", "Check its mode.") from None
    for entry in entries:
        if entry.is_symlink() or not entry.is_dir():
            yield entry
        elif entry.name not in (".git", "__pycache__"):
            yield from _walk(entry)


_PRE_COMMIT = re.compile(r"(?:.*/|-m)?pre[-_]commit")
# As argparse reads them: shortened, or joined to other letters.
_NAMES_FILES = re.compile(r"-[a-z]*a[a-z]*|--al[-a-z]*|--fi[a-z]*(?:=.*)?")


def revision_to_check() -> str | None:
    """A value for `--diff`, or None for whole files. Whole files are the answer in any doubt."""
    base, head = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    if base and head:
        return f"{base}...{head}"
    # No variable tells of `--all-files`, and file names would not: all of them may be staged.
    command = _command_of_parent()
    started_by_git = "hook-impl" in command
    if any(map(_PRE_COMMIT.fullmatch, command)) and not started_by_git:
        return None if any(map(_NAMES_FILES.fullmatch, command)) else "HEAD"
    # Git sets this for the hooks of a commit.
    return "HEAD" if "GIT_INDEX_FILE" in os.environ else None


def _command_of_parent() -> list[str]:
    try:
        return os.fsdecode(Path(f"/proc/{os.getppid()}/cmdline").read_bytes()).split("\0")
    except OSError:
        return []
