"""A task, with all that is needed to test a solution on any machine."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from falsetrust.records.digest import digest
from falsetrust.records.repository import Repository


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
    kind: Literal["function", "repository"] = "function"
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
