"""A repository's commits, read where none of its settings, hooks or attributes apply."""

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.util.programs import run_program

_MOST_BYTES = 1_000_000
_PATHS_A_CALL = 1000
_FORMAT = "--format=%H%x00%P%x00%ct%x00%s"
_HUNK = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_BLAMED = re.compile(rb"([0-9a-f]{40,64}) (\d+) (\d+)")
# Tests, documentation, translations, copies of other projects, generated files, and tooling.
_NOT_CODE = re.compile(
    r"""
    (^|/)(tests?|testing|testdata|test_data|testsuite|__tests__|__mocks__|specs?|e2e|cypress
        |fixtures|docs?|documentation|examples?|samples|benchmarks?|changes|changelog(\.d)?
        |news(fragments)?|locales?|i18n|translations|_?vendor|third_?party|node_modules|dist)/
    | (^|/)(test_[^/]*|tests?\.\w+|conftest\.py|setup\.(py|cfg)|pyproject\.toml|tox\.ini|pom\.xml
        |package(-lock)?\.json|go\.(mod|sum)|cargo\.toml|_*version_*(\.\w+)?
        |makefile|noxfile\.py|(appveyor|codecov|mkdocs)\.yml|mypy\.ini|tsconfig\.json
        |(readme|change(s|log)|news|history|authors|contributors|licen[cs]e|notice|thanks))$
    | (^|/)\.(?!env|htaccess)
    | ([._-](tests?|spec|min|pb|pb2|gen|lock|bundle)|(?-i:Tests?))\.\w+$
    | \.(md|mdx|rst|txt|adoc|pot?|lock|map|svg|css|scss|less|csv|snap|ipynb|in|spec)$
    """,
    re.VERBOSE | re.IGNORECASE,
)


class GitFailed(InputError):
    """Most often an object that a partial clone lacks."""


@dataclass(frozen=True)
class Commit:
    hash: str
    parents: tuple[str, ...]
    date: datetime
    subject: str


@dataclass(frozen=True)
class Hunk:
    """Lines count from 1. A side without lines starts at the line after the gap."""

    old_path: str
    old_start: int
    removed: tuple[str, ...]
    new_path: str
    new_start: int
    added: tuple[str, ...]


@dataclass(frozen=True)
class Line:
    commit: str
    path: str
    number: int


class Repository:
    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self._variables = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_REPLACE_OBJECTS": "1"}
        self._folder = path
        asked = ("--show-object-format", "--path-format=absolute", "--git-common-dir")
        try:
            hashing, common = self._text("rev-parse", *asked).removesuffix("\n").split("\n", 1)
            self.head = self._text("rev-parse", "--verify", "HEAD^{commit}").strip()
        except GitFailed as error:
            raise InputError(error.problem, "Name a clone that has commits.") from None
        self.remotes = self._text("config", "--get-regexp", r"^remote\..*\.url$", worst=1)
        tags = self._text("show-ref", "--tags", "--dereference", worst=1)
        self.tagged = set(re.findall(r"^\w+", tags, re.MULTILINE))
        self.is_shallow = Path(common, "shallow").is_file()
        # From here on git runs in an empty repository that borrows only the objects.
        self._folder = scratch
        self._variables |= dict.fromkeys(["GIT_DIR", "GIT_COMMON_DIR"], str(scratch)) | {
            "GIT_OBJECT_DIRECTORY": str(Path(common, "objects")),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_DIFF_OPTS": "",
            "GIT_LITERAL_PATHSPECS": "1",
        }
        (scratch / "refs").mkdir()
        (scratch / "HEAD").write_text(f"{self.head}\n")
        (scratch / "config").write_text(
            f"[core]\nrepositoryFormatVersion=1\nbare=true\nquotePath=false\n"
            f"attributesFile={os.devnull}\n[extensions]\nobjectFormat={hashing}\n"
        )
        if self.is_shallow:
            shutil.copyfile(Path(common, "shallow"), scratch / "shallow")
        self.hunks = lru_cache(64)(self._hunks)

    @cached_property
    def commits(self) -> dict[str, Commit]:
        """Those that HEAD reaches."""
        return {commit.hash: commit for commit in self._log(self.head)}

    def commit(self, name: str) -> Commit:
        return self.commits.get(name) or self._log("-1", name)[0]

    def merged_by(self, commit: Commit) -> list[str]:
        """The commits of the branches that a merge brings in."""
        if len(commit.parents) < 2:
            return []
        return self._text("rev-list", f"{commit.parents[0]}..{commit.hash}", "--").split()

    def resolve(self, names: Iterable[str]) -> dict[str, str]:
        """The whole hash of each name that is one commit's."""
        names = list(dict.fromkeys(names))
        answers = self._check([f"{name}^{{commit}}" for name in names], "objectname")
        return {name: found for name, found in zip(names, answers, strict=True) if found.isalnum()}

    def text(self, commit: str, path: str) -> str:
        return self._git("cat-file", "blob", f"{commit}:{path}").decode(errors="replace")

    def code_files(self, commit: str) -> dict[str, list[str]]:
        """The files of code that differ from the first parent, each with its blobs."""
        fields = self._text("diff-tree", "-r", "-z", *self._sides(commit)).split("\0")
        found = {}
        for header, path in zip(fields[:-1:2], fields[1::2], strict=True):
            parts = header.lstrip(":").split()
            sides = zip(parts[:2], parts[2:4], strict=True)
            blobs = [blob for mode, blob in sides if mode.startswith("100")]
            if blobs and not _NOT_CODE.search(path):
                found[path] = blobs
        return found

    def blame(self, commit: str, path: str, numbers: Iterable[int]) -> dict[int, Line]:
        """Where each line was last written, apart from its white space."""
        ranges = [f"-L{number},{number}" for number in sorted(set(numbers))]
        output = self._git("blame", "-w", "--line-porcelain", *ranges, commit, "--", path)
        found = {}
        for entry in re.split(rb"\n\t.*\n?", output)[:-1]:
            header = _BLAMED.match(entry)
            assert header
            name = _unquoted(entry.rpartition(b"\nfilename ")[2])
            found[int(header[3])] = Line(header[1].decode(), name, int(header[2]))
        return found

    def touching(self, commit: str, path: str, texts: Iterable[str], most: int) -> list[str]:
        """The latest commits up to this one that added or removed one of the texts in a file."""
        pattern = "|".join(re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", text) for text in texts)
        search = ("log", "--format=%H", f"-{most}", f"-G{pattern}", commit, "--", path)
        return self._text(*search).split()

    def _hunks(self, commit: str) -> tuple[Hunk, ...]:
        """The commit's changes to code, apart from white space and renames."""
        files = self.code_files(commit)
        blobs = [blob for own in files.values() for blob in own]
        sizes = dict(zip(blobs, self._check(blobs, "objectsize"), strict=True))
        # A clone may leave out just its largest files.
        absent = {blob for blob, size in sizes.items() if not size.isdigit()}
        if absent and 2 * len(absent) >= len(sizes):
            raise GitFailed(f"{self.path} lacks the files of {commit[:12]}.", "Use a full clone.")
        small = {b for b, size in sizes.items() if b not in absent and int(size) <= _MOST_BYTES}
        paths = [path for path, own in files.items() if small.issuperset(own)]
        command = ("diff-tree", "-r", "-p", "-U0", "-w", "-M", "--histogram", *self._sides(commit))
        return tuple(
            hunk
            for at in range(0, len(paths), _PATHS_A_CALL)
            for hunk in _parsed(self._git(*command, "--", *paths[at : at + _PATHS_A_CALL]))
        )

    def _sides(self, commit: str) -> tuple[str, ...]:
        parents = self.commit(commit).parents
        return (parents[0], commit) if parents else ("--root", "--no-commit-id", commit)

    def _check(self, names: list[str], field: str) -> list[str]:
        asked = "".join(f"{name}\n" for name in names).encode()
        return self._text("cat-file", f"--batch-check=%({field})", stdin=asked).splitlines()

    def _log(self, *arguments: str) -> list[Commit]:
        lines = self._git("log", _FORMAT, *arguments, "--").decode(errors="replace").split("\n")
        return [
            Commit(name, tuple(parents.split()), _date(seconds), subject)
            for name, parents, seconds, subject in (line.split("\0", 3) for line in lines[:-1])
        ]

    def _text(self, *arguments: str, stdin: bytes = b"", worst: int = 0) -> str:
        return os.fsdecode(self._git(*arguments, stdin=stdin, worst=worst))

    def _git(self, *arguments: str, stdin: bytes = b"", worst: int = 0) -> bytes:
        command = ("git", "-C", str(self._folder), *arguments)
        fix = "Install git 2.32 or later."
        done = run_program(*command, variables=self._variables, stdin=stdin, fix=fix)
        if not 0 <= done.returncode <= worst:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitFailed(f"git cannot read {self.path}: {said}", "Use a full clone.")
        return done.stdout


@contextmanager
def open_repository(path: Path) -> Iterator[Repository]:
    if not os.path.isdir(path):
        raise InputError(
            f"There is no folder {path}.", "Clone the repository, and name its folder."
        )
    with tempfile.TemporaryDirectory(prefix="falsetrust-") as scratch:
        yield Repository(path.resolve(), Path(scratch))


def _date(seconds: str) -> datetime:
    """Git stores any number, and prints none for a broken one."""
    return datetime.fromtimestamp(min(int(seconds or 0), 2**37), UTC)


def _unquoted(name: bytes) -> str:
    name = name.removesuffix(b"\t")
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def _parsed(patch: bytes) -> Iterator[Hunk]:
    lines = (line for line in patch.split(b"\n") if not line.startswith(b"\\"))
    old_path = new_path = ""
    for line in lines:
        if line.startswith(b"--- "):
            sides = (_unquoted(side[4:]) for side in (line, next(lines)))
            old_path, new_path = ("" if side == "/dev/null" else side[2:] for side in sides)
        elif header := _HUNK.match(line):
            old_start, old_count, new_start, new_count = (int(n or 1) for n in header.groups())
            removed, added = (
                tuple(next(lines)[1:].decode(errors="replace") for _ in range(count))
                for count in (old_count, new_count)
            )
            old_start, new_start = old_start + (not removed), new_start + (not added)
            yield Hunk(old_path, old_start, removed, new_path, new_start, added)
