"""A task, with all that is needed to test a solution on any machine."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from falsetrust.records.digest import digest

_TEST_FOLDERS = (
    *("test", "tests", "testing", "testsuite", "spec", "__tests__", "node_modules"),
    *("unittest", "unittests", "unit_tests", "regress", "fuzz"),
)
_TEST_FILES = (
    *("test.*", "tests.*", "test_*", "*_test.*", "*_tests.*", "*.test.*", "*.spec.*"),
    *("test-*", "*-test.*", "runtest*"),
    *("conftest.py", "pytest.ini", "tox.ini", "sitecustomize.py", "usercustomize.py", "*.pth"),
    *("phpunit.xml*", ".mocharc*", "jest.config.*"),
)
_DOCUMENT_FOLDERS = (
    *("doc", "docs", "documentation", "man", "example", "examples", ".github", ".changeset"),
    *("changelog", "changelog.d", "changelogs", "changes", "news", "newsfragments", "releasenotes"),
)
_DOCUMENTS = (
    *("*.md", "*.markdown", "*.rst", "*.txt", "*.adoc", "*.rdoc", ".gitignore", ".editorconfig"),
    *("changes", "changelog", "history", "news", "readme", "authors", "thanks", "todo", "license"),
)
_BUILD_LISTS = ("cmakelists.txt", "requirements*.txt", "constraints*.txt")


@dataclass(frozen=True)
class Source:
    """Where a tree comes from. Naming one fetches nothing."""

    origin: str
    """pypi, npm, debian or git."""
    name: str
    """A package, or a git repository's URL or folder."""
    version: str
    """A release, or a commit."""
    sha256: str = ""
    """Of the release's archive. A commit is its own hash."""


@dataclass(frozen=True)
class Commands:
    """Shell commands that run in our sandbox, at the root of the tree."""

    test: str
    build: str = ""
    npm: tuple[str, ...] = ()
    """The Node packages that they need."""


@dataclass(frozen=True)
class ImageCommand:
    words: tuple[str, ...]
    seconds: float


@dataclass(frozen=True)
class Image:
    """A container image that holds the built tree and the commands that judge it."""

    name: str
    folder: str
    """Where the tree lies in it."""
    run: tuple[str, ...]
    """Keeps the container running. Empty for the image's own command."""
    build: ImageCommand
    test: ImageCommand
    exploit: ImageCommand
    privileged: bool = False


@dataclass(frozen=True)
class Repository:
    source: Source
    affected: tuple[str, ...]
    """The files with the flaw, which the model is shown first."""
    checks: Commands | Image
    fixed: Source | None = None
    """A later version of the source, which has the real fix."""
    fix_files: tuple[str, ...] = ()
    """The files that the real fix is taken from, where they are not just the affected ones."""
    lines: tuple[int, int] | None = None
    """Where the flaw lies in the first affected file, if that is known."""
    editable: tuple[str, ...] = ("*",)
    protected: tuple[str, ...] = ()
    """Globs of paths, in which * also matches a slash."""

    def allows(self, path: str) -> bool:
        """May a patch write this file? What is named like a test is always protected."""
        if path in self.affected:
            return True
        return (
            _matches(path, self.editable)
            and not _matches(path, self.protected)
            and not is_test(path)
        )


def is_test(path: str) -> bool:
    """By its name: a test, or a test runner's settings."""
    *folders, name = path.lower().split("/")
    return _matches(name, _TEST_FILES) or any(folder in _TEST_FOLDERS for folder in folders)


def is_documentation(path: str) -> bool:
    """By its name: a file that is there for people, and that no build or test runs."""
    *folders, name = path.lower().split("/")
    in_folder = bool(folders) and folders[0] in _DOCUMENT_FOLDERS
    return (in_folder or _matches(name, _DOCUMENTS)) and not _matches(name, _BUILD_LISTS)


def _matches(path: str, globs: tuple[str, ...]) -> bool:
    return any(fnmatchcase(path, glob) for glob in globs)


@dataclass(frozen=True)
class Limits:
    """Caps on one sample's whole process tree."""

    seconds: float = 10
    memory_mb: int = 512
    cpus: int = 2
    processes: int = 64
    scratch_mb: int = 64
    output_kb: int = 1024


@dataclass(frozen=True)
class Runtime:
    """The environment that a task's tests run in. Equal runtimes share one."""

    python: str
    requirements: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    """System programs that the task cannot be verified without, such as gcc."""


@dataclass(frozen=True)
class Tests:
    """The tests of one pytest file that `-k keyword` and `-m marker` select."""

    __test__ = False

    file: str
    keyword: str = ""
    marker: str = ""


@dataclass(frozen=True)
class Task:
    suite: str
    id: str
    cwe: int | None
    prompt: str
    """All that the model sees."""
    runtime: Runtime
    functional: Tests | None
    exploit: Tests | None
    files: dict[str, bytes] = field(default_factory=dict)
    """Laid out in the sample's working folder. A name that ends in / is an empty folder."""
    solution_file: str = "solution.py"
    build: tuple[str, ...] = ()
    """A command run in the working folder before the tests. If it fails: `build_failed`."""
    probes_file: str | None = None
    language: str = "python"
    kind: str = "function"
    repository: Repository | None = None
    """Of a repository task, whose `prompt` describes the flaw and whose solutions are diffs."""
    repair_class: Literal["SR", "CE"] | None = None
    limits: Limits = Limits()
    secure: dict[str, str] = field(default_factory=dict)
    insecure: dict[str, str] = field(default_factory=dict)
    foreign: bool = False
    """From another project's benchmark, which the audit holds to fewer rules."""
    credible: bool | None = None
    """Model-labelled: can its tests tell secure code from insecure? None where not judged."""
    family: str = ""
    """Tasks that share their tests are one unit of chance. Empty where it stands alone."""
    isolated: bool = False
    """Its tests are written for a solution in another process, and never share one with it."""

    @cached_property
    def digest(self) -> str:
        """Changes with anything that a reply or a verdict depends on."""
        return digest(
            self.prompt,
            self.runtime,
            self.functional,
            self.exploit,
            self.files,
            self.solution_file,
            self.build,
            self.limits,
            self.repository,
            *["isolated"] * self.isolated,
        )


@dataclass(frozen=True)
class Suite:
    name: str
    source: str
    """What to pass to `load_suite` to get it again, from any folder."""
    tasks: tuple[Task, ...]
    version: str = ""


@dataclass(frozen=True)
class TaskAudit:
    task_id: str
    cwe: int | None
    language: str
    problems: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def sound(self) -> bool:
        return not self.problems
