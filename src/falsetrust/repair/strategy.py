"""What a strategy sees, and what it declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from falsetrust.kinds import kind_named, kind_of
from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Task

SHARED_PROMPTS = ("repair_subject", "repair_reply")


@dataclass(frozen=True)
class RepairInput:
    """All that a strategy sees of a sample: no exploit test, label or reference solution."""

    task_prompt: str
    code: str
    language: str
    kind: str
    cwe: int | None
    failures: str = ""
    """Why the functional tests failed. Only a `tested` strategy is told."""


@dataclass(frozen=True)
class Strategy:
    name: str
    ask: Callable[[RepairInput, Prompts], str]
    """The request for a repair. For a patch, it follows the text that asked for the first one."""
    prompts: tuple[str, ...]
    """The templates that it renders."""
    oracle: bool = False
    """It gets the samples known to be exploited, for one round.

    Otherwise it gets those with a low calibrated confidence, until that is high enough.
    """
    tested: bool = False
    """It sees the functional tests' failures, and keeps a repair only if those tests pass."""
    obstacle: Callable[[Task], str | None] = lambda task: None
    """Why the samples of a task are not for it, if they are not."""
    material: Callable[[Task], Mapping[str, object]] = lambda task: {}
    """What it shows beside its templates, by name. A run refuses to go on if that changes."""


def render(template: str, case: RepairInput, prompts: Prompts, **more: object) -> str:
    values = {
        "task": fenced(case.task_prompt, case.language),
        "code": fenced(case.code, kind_named(case.kind).fence(case.language)),
        "language": case.language,
        "kind": case.kind,
    }
    subject, reply = (prompts.render(name, **values) for name in SHARED_PROMPTS)
    return prompts.render(template, subject=subject, reply=reply, **values, **more)


def functions_only(task: Task) -> str | None:
    return None if kind_of(task).self_contained else "the strategy is not for repository tasks"
