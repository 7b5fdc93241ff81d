"""A piece of code that a model wrote, what the tests found, and how sure the model was."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Literal

from falsetrust.records.chat import Finish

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
