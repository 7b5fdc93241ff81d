"""Read a repository through git. No program that the repository configures is ever started."""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.util.programs import run_program

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    """A path in a commit."""

    mode: str
    blob: str

    @property
    def exists(self) -> bool:
        return self.mode != "000000"


@dataclass(frozen=True)
class Listed:
    """A file that git says may differ."""

    old: Entry
    new: Entry
    is_committed: bool
    """Otherwise the new version is the one in the work tree."""

    @property
    def old_blob(self) -> str | None:
        """None for a new file or a submodule."""
        return self.old.blob if self.old.mode.startswith(("100", "120")) else None

    @property
    def mode_changed(self) -> bool:
        return self.old.exists and self.new.exists and self.old.mode != self.new.mode


ABSENT = Entry("000000", "")
UNTRACKED = Listed(ABSENT, ABSENT, is_committed=False)


def has_content(file: Path, blob: str) -> bool:
    """Whether a file, or a link's own text, is byte for byte what git stored under this name."""
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    hashed = hashlib.new(algorithm, b"blob %d\0" % file.lstat().st_size, usedforsecurity=False)
    if file.is_symlink():
        hashed.update(os.readlink(os.fsencode(file)))
    elif file.is_file():
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: hashed)
    return hashed.hexdigest() == blob


class WorkTree:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, path: Path) -> "WorkTree | None":
        """The work tree that holds `path`, which need not exist any more."""
        for folder in (path, *path.parents):
            if not folder.is_symlink() and os.path.lexists(folder / ".git"):
                return cls(folder)
        return None

    @cached_property
    def tracked(self) -> set[Path]:
        return set(self._listed("--cached"))

    @cached_property
    def untracked(self) -> set[Path]:
        return set(self._listed("--others", "--exclude-standard"))

    def blob(self, name: str, at_most: int) -> bytes | None:
        """Its bytes as stored, or None if there are more than `at_most`."""
        if int(self.git("cat-file", "-s", name)) > at_most:
            return None
        return self.git("cat-file", "blob", name)

    def blobs(self, names: Iterable[str], each: int, total: int) -> dict[str, bytes]:
        """Those of at most `each` bytes that the repository has, in order, up to `total` bytes."""
        asked = "".join(f"{name}\n" for name in dict.fromkeys(names)).encode()
        sizes = {}
        for line in self.git("cat-file", "--batch-check", stdin=asked).decode().splitlines():
            name, kind, *size = line.split()
            if kind == "blob" and int(size[0]) <= min(each, total):
                sizes[name] = int(size[0])
                total -= sizes[name]
        asked = "".join(f"{name}\n" for name in sizes).encode()
        stream = io.BytesIO(self.git("cat-file", "--batch", "--buffer", stdin=asked))
        found = {}
        for name, length in sizes.items():
            stream.readline()
            found[name] = stream.read(length + 1)[:-1]
        return found

    def files(self, tree: str, *paths: str) -> dict[str, str]:
        """The blob of each plain file, by path. With `paths`, only of those."""
        command = ("--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", tree, "--", *paths)
        listed = os.fsdecode(self.git(*command)).split("\0")
        entries = (entry.split("\t", 1) for entry in listed if entry.startswith("100"))
        return {path: header.split()[2] for header, path in entries}

    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin").decode().strip()

    def resolve(self, revision: str, kind: str) -> str:
        """The name of its `commit` or `tree`."""
        verify = ("rev-parse", "--quiet", "--verify", "--end-of-options")
        found = self.git(*verify, f"{revision}^{{{kind}}}", may_find_nothing=True).decode().strip()
        if found.isalnum():  # A range gives two lines.
            return found
        if (revision, kind) == ("HEAD", "tree"):  # Before the first commit, everything is new.
            return self.empty_tree()
        raise InputError(
            f"There is no revision {revision!r} in {self.root}.",
            "Name one commit, branch or tag, or two as BASE...HEAD. A shallow clone may need to "
            "fetch it first.",
        )

    @cached_property
    def without_filters(self) -> dict[str, str]:
        """Even to list changes, git passes a file whose time stamp it doubts through its filter."""
        find = ("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        names = self.git(*find, may_find_nothing=True).split(b"\0")[:-1]
        return {os.fsdecode(name): "" for name in names}

    def _listed(self, *options: str) -> list[Path]:
        names = self.git("ls-files", "-z", *options).split(b"\0")[:-1]
        return [self.root / os.fsdecode(name) for name in names]

    def git(
        self,
        *arguments: str,
        settings: dict[str, str] | None = None,
        may_find_nothing: bool = False,
        stdin: bytes = b"",
    ) -> bytes:
        # A partial clone would fetch a missing file, with a transport of its own choosing.
        variables = {"GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
        count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        for key, value in {"core.fsmonitor": "", **(settings or {})}.items():
            variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            variables["GIT_CONFIG_COUNT"] = str(count := count + 1)
        command = ["git", "-C", str(self.root), "--work-tree=.", "--no-replace-objects", *arguments]
        fix = "Install git 2.31 or later."
        done = run_program(*command, variables=variables, stdin=stdin, fix=fix)
        if done.returncode > may_find_nothing or done.returncode < 0:
            said = done.stderr.decode(errors="replace").strip()
            raise InputError(f"git cannot read {self.root}: {said}", "Fix that, and try again.")
        return done.stdout


class Diff:
    """From the tree `base` to the commit `head`, or with none to the work tree."""

    def __init__(self, work_tree: WorkTree, base: str, head: str | None, target: str = "") -> None:
        self.work_tree, self.of_work_tree = work_tree, head is None
        self.base, self.head, self.target = base, head, target or base
        self._command = ["diff-tree", "-r", base, head] if head else ["diff-index", base]

    @classmethod
    def since(cls, work_tree: WorkTree, revision: str) -> "Diff":
        """From a revision to the work tree or, for `A...B`, from where B left A to B."""
        base, dots, head = revision.partition("...")
        if not dots:
            return cls(work_tree, work_tree.resolve(revision, "tree"), None)
        base, head = (work_tree.resolve(end or "HEAD", "commit") for end in (base, head))
        # A shallow clone may lack the common ancestor, and then every difference counts.
        fork = work_tree.git("merge-base", base, head, may_find_nothing=True).decode().strip()
        return cls(work_tree, fork or base, head, base)

    @classmethod
    def of_commit(cls, work_tree: WorkTree, commit: str) -> "Diff":
        """From its first parent. The commit itself is read, as a shallow clone hides parents."""
        head = work_tree.resolve(commit, "commit")
        found = re.match(rb"tree \w+\nparent (\w+)", work_tree.git("cat-file", "commit", head))
        base = work_tree.resolve(found[1].decode(), "tree") if found else work_tree.empty_tree()
        return cls(work_tree, base, head)

    @cached_property
    def changes(self) -> dict[Path, Listed]:
        """The tracked files that may differ, deleted ones too."""
        fields = self._run("--raw", "-z", "--no-renames", "--no-abbrev").split(b"\0")
        found = {}
        for header, name in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = header.decode().lstrip(":").split()
            old, new = Entry(old_mode, old_blob), Entry(new_mode, new_blob)
            found[self.work_tree.root / os.fsdecode(name)] = Listed(old, new, not self.of_work_tree)
        return found

    def hunks(self, name: str) -> list[range]:
        """The lines of a file that were added or edited, as a pull request shows them.

        An empty range starts at the line before some that were deleted.
        """
        names = filter(None, (name, self._renamed.get(name)))
        options = ["--unified=0", "--find-renames", "--no-ext-diff", "--no-textconv"]
        patch = self._run(*options, paths=[f":(literal){name}" for name in names])
        found = [(int(start), int(count or 1)) for start, count in _HUNK.findall(patch)]
        return [range(start, start + count) for start, count in found]

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """Each old name, by the new."""
        output = self._run("--name-status", "-z", "--find-renames", "--diff-filter=R")
        fields = list(map(os.fsdecode, output.split(b"\0")))
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    def _run(self, *options: str, paths: Sequence[str] = ()) -> bytes:
        arguments = [*self._command, "--ignore-submodules=dirty", *options, "--", *paths]
        return self.work_tree.git(*arguments, settings=self.work_tree.without_filters)
