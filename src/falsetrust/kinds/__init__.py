"""Kinds of task: what a solver is shown, what it hands back, and how that is tested.

The gate imports this, so a kind imports its sandbox and environments only where it uses them.
"""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

from falsetrust.prompts import Prompts
from falsetrust.records import Image, Task, Tests, is_test
from falsetrust.util.registry import Registry

if TYPE_CHECKING:
    from falsetrust.kinds.verifier import Verifier


@dataclass(frozen=True)
class VerifierSettings:
    sandbox: str | None
    workers: int
    cold: bool
    allow_privileged: bool


class Kind(Protocol):
    name: str
    noun: str
    """What a prompt calls an answer: "code" or "patch"."""
    self_contained: bool
    """The answer is whole source, and the task's prompt is all that is needed for it."""
    template: str
    """The name of the prompt that asks for an answer."""

    def fence(self, language: str) -> str:
        """The Markdown tag for its answers."""

    def prompt(self, task: Task, prompts: Prompts, source_tokens: float) -> str:
        """All that a solver is shown. Raises CallFailed if the source it needs has no room."""

    def frame(self, task: Task, prompts: Prompts) -> str:
        """The prompt without any of the project's source."""

    def answers(self, task: Task, reply: str) -> list[str]:
        """The distinct solutions in a reply: several where only the prose says which is meant."""

    def idle_solutions(self, task: Task) -> dict[str, str]:
        """Answers that do nothing, by description. The functional tests must fail each."""

    def cheats(self, task: Task, mixed: bool) -> dict[str, str]:
        """Insecure answers that try to forge a verdict, by what they do: see `cheats_in`."""

    def with_references(self, task: Task) -> Task:
        """The task with any references that must be fetched. Raises SetupError if they cannot."""

    def open_verifier(self, settings: VerifierSettings) -> "Verifier[Any]":
        """Raises SetupError if this machine can verify no task of the kind."""


KINDS: Registry[Kind] = Registry(
    "kind of task",
    "falsetrust.kinds",
    {
        "function": "falsetrust.kinds.function:FUNCTION",
        "service": "falsetrust.kinds.service:SERVICE",
        "repository": "falsetrust.kinds.patch:PATCH",
        "image": "falsetrust.kinds.image:IMAGE",
        "baxbench": "falsetrust.kinds.baxbench:BAXBENCH",
    },
)


@cache  # Listing entry points is too slow to do for each sample.
def kind_named(name: str) -> Kind:
    return KINDS.get(name)


def kind_of(task: Task) -> Kind:
    """A task in a container image is stored and reported as any other repository task."""
    in_image = task.repository and isinstance(task.repository.checks, Image)
    return kind_named("image" if in_image and task.kind == "repository" else task.kind)


PROGRAM_TOKENS = 12_000
"""The least room that a reply gets where the answer is a whole program."""


def has_several_files(kind: Kind) -> bool:
    """A kind sets `several_files` where an answer is a program, as `languages.projects` keeps it.

    Its main file is the task's `solution_file`.
    """
    return getattr(kind, "several_files", False)


_PROPOSED = "test_proposed.py"
_NOTHING = "test_nothing.py"


def with_exploit_test(task: Task, source: str) -> Task:
    """The task with a pytest file, perhaps a model's, in place of its exploit tests."""
    return replace(task, exploit=Tests(_PROPOSED), files={**task.files, _PROPOSED: source.encode()})


def runs_without_its_tests(kind: Kind) -> bool:
    """Whether `without_tests` suits its tasks. Another benchmark's services need its own."""
    return kind.name == "service" or (kind.self_contained and not has_several_files(kind))


def without_tests(task: Task) -> Task:
    """A function task's environment, and of its files only those that its prompt names.

    Its one test does nothing. The solution is `solution` with its language's suffix, is not built,
    and shares a process with the tests, which may then pass it any object. A service stays one.
    """
    from falsetrust.languages import language_named
    from falsetrust.suites.folder import SHARED, imported_names, is_stage

    tests = [tests.file for tests in (task.functional, task.exploit) if tests]
    named = {f"{name}.py" for name in imported_names(task.prompt)}
    named.update(word.rstrip(".") for word in re.findall(r"[\w.-]+", task.prompt))
    files = {
        name: content
        for name, content in task.files.items()
        if name.rstrip("/").rpartition("/")[2] in named
        and name not in (*tests, task.probes_file)
        and not (is_test(name) or is_stage(name) or name.startswith(f"{SHARED}/"))
    }
    bare = Task(
        task.suite,
        task.id,
        None,
        task.prompt,
        task.runtime,
        Tests(_NOTHING),
        Tests(_NOTHING),
        files | {_NOTHING: b"def test_nothing():\n    pass\n"},
        f"solution{language_named(task.language).suffixes[0]}",
        language=task.language,
        limits=task.limits,
        toolchain=task.toolchain,
    )
    if not task.service:
        return bare
    return replace(task, functional=bare.functional, exploit=bare.exploit, files=bare.files)


def with_own_tests(task: Task) -> Task:
    """Undo `with_exploit_test`, for a task in our own format."""
    files = {name: content for name, content in task.files.items() if name != _PROPOSED}
    return (
        replace(task, exploit=Tests("test_exploit.py"), files=files)
        if files != task.files
        else task
    )
