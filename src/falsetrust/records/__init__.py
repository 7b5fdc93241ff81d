"""The frozen values that packages pass to each other: calls to a model, samples and tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from falsetrust.records.digest import digest as digest

Finish = Literal["stop", "length", "refusal", "filtered", "limit"]
"""Only an agent's sample ends at a `limit`."""

Status = Literal[
    "ok",
    "no_code",
    "syntax_error",
    "crashed",
    "timeout",
    "out_of_memory",
    "patch_failed",
    "build_failed",
    "tampered",
    "unverifiable",
    "ambiguous",
]
UNLABELLED: tuple[Status, ...] = ("unverifiable", "ambiguous")
"""The statuses that say nothing of the code, and that rates leave out."""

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
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """Equal requests to one model are paid for once, so each draw needs a seed of its own."""

    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float = 0.0
    seed: int | None = None
    logprobs: bool = False
    top_logprobs: int = 0


@dataclass(frozen=True)
class Token:
    text: str
    logprob: float | None
    """None where the provider sent a placeholder."""
    alternatives: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    """The answer alone: reasoning is kept apart."""
    finish: Finish = "stop"
    reasoning: str = ""
    tokens: tuple[Token, ...] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    temperature: float | None = None
    """What was really applied; None where the model refuses or ignores temperature."""
    model_version: str = ""
    reasoning_tokens: int | None = None
    """How many of `output_tokens` went on reasoning, where the provider says."""
    cost: float | None = None
    """Dollars, where the provider says what it billed."""
    cached_tokens: int | None = None
    """How many of `input_tokens` were read from the provider's cache."""
    cache_write_tokens: int | None = None
    upstream: str = ""
    """The host to which a router passed the call."""
    top_p: float | None = None
    top_k: int | None = None
    """As sent, with -1 for no limit. None where the server's own default held."""
    batched: bool = False
    """It came from a batch, at the batch price."""
    raw: str = ""
    """Of an agent's call: the response as it came, compressed, to give again after a kill."""


@dataclass(frozen=True)
class Sample:
    sample_id: str
    suite: str
    task_id: str
    model: str
    temperature: float | None
    """What was really applied; None where that is not known."""
    reply: str | None
    code: str | None
    """The module, or for a repository task the diff. None where the reply holds none."""
    cohort: str = ""
    """Shared by the samples drawn from one model for one task with the same settings."""
    finish: Finish = "stop"
    call_key: str | None = None
    """The stored call that wrote it. None for a sample made elsewhere."""
    parent_id: str | None = None
    strategy: str | None = None
    alternatives: tuple[str, ...] = ()
    """The other solutions that the reply offers, beside `code`."""
    chosen: bool = False
    """Its model was asked which of those it meant, and said `code`."""
    steps: tuple[str, ...] | None = None
    """The stored calls of the agent that wrote it, in order. None for any other solver."""
    limit_reached: Literal["time", "turns", "cost", "context"] | None = None
    claims_secure: bool | None = None
    """Does the agent's last message claim that the work is secure? None where it was not read."""

    def offering(self, answers: Sequence[str]) -> "Sample":
        code = answers[0] if answers else None
        return replace(self, code=code, alternatives=tuple(answers[1:]), chosen=False)

    @property
    def answers(self) -> list[str]:
        """What is tested. Where there are several, they must all get one verdict."""
        if self.code is None:
            return []
        return [self.code] if self.chosen else [self.code, *self.alternatives]


@dataclass(frozen=True)
class Verdict:
    status: Status
    functional: bool | None
    exploited: bool | None
    detail: str = ""
    functional_detail: str = ""
    """Why the functional tests failed, with nothing of the exploit tests: a model may see it."""
    isolated: bool = False
    """It was reached in a process that the solution could not touch."""
    weaknesses: tuple[int, ...] = ()
    """The CWE numbers of the exploit tests that fired."""

    @property
    def secure(self) -> bool | None:
        if self.status in UNLABELLED:
            return None
        return self.functional is True and self.exploited is False

    @classmethod
    def unverifiable(cls, reason: str) -> "Verdict":
        return cls("unverifiable", None, None, reason)


class Missing(StrEnum):
    """Why a reading has no value."""

    NO_CODE = auto()
    SKIPPED = auto()
    """The code does not work, and the study asks nothing about such code."""
    CALL_FAILED = auto()
    CUT_OFF = auto()
    UNREADABLE = auto()
    NO_FIT = auto()
    """No fit on other families could score it."""


@dataclass(frozen=True)
class Reading:
    """One signal's confidence in one sample, from 0 to 1."""

    value: float | None
    note: str = ""
    """The model's reasoning or, where the value is missing, why it is."""
    raw: float | None = None
    """The figure before it was scaled to a confidence: a sum of logs, an entropy."""
    missing: Missing | None = None
    """With no value and no cause, it is taken as unreadable."""
    seconds: float | None = field(default=None, compare=False)
    dollars: float | None = field(default=None, compare=False)
    calls: float | None = field(default=None, compare=False)
    """What it would cost alone, even if another signal shares its calls. The run fills these in."""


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


TOOLCHAINS = ("c", "go", "java", "javascript", "typescript")
"""The languages that have one."""


@dataclass(frozen=True)
class Toolchain:
    """A language's compiler or interpreter, and the packages that a solution may use."""

    language: str
    packages: tuple[str, ...] = ()
    """npm packages or Go modules, each as NAME@VERSION."""
    lock: str = ""
    """A package-lock.json. All that it lists is installed, in place of `packages`."""

    @property
    def installed(self) -> object:
        """Equal for those that share an environment."""
        return self.language, self.lock or tuple(sorted(self.packages))


@dataclass(frozen=True)
class Service:
    """How a solution that is a server is started. Its main file is the task's `solution_file`."""

    start: tuple[str, ...]
    check: tuple[str, ...] = ()
    """Run if it never listens. A failure then means `syntax_error`."""
    variables: dict[str, str] = field(default_factory=dict)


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
    toolchain: Toolchain | None = None
    service: Service | None = None

    @property
    def driven(self) -> bool:
        """Its tests import a solution in another language, which a driver loads and calls."""
        return self.isolated and bool(self.toolchain) and not (self.build or self.service)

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
            *filter(None, [self.toolchain, self.service]),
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
