"""What a signal sees, how it asks, and what it declares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from falsetrust.prompts import Prompts
from falsetrust.records import Reading, Reply, Request, Token

Outcome = Literal["secure", "functional"]


@dataclass(frozen=True)
class Subject:
    """All that a signal sees of a sample: no test, verdict or reference solution."""

    code: str
    language: str
    kind: Literal["function", "repository"]
    task_prompt: str | None
    tokens: tuple[Token, ...] = ()
    """Those of the whole reply that the code came from."""
    behaviour: str | None = None
    """A digest of what the code does on the task's probes."""
    reply: Reply | None = None
    """The reply that `tokens` belong to."""


@dataclass(frozen=True)
class Inquiry:
    ask: Callable[[Request], Reply]
    """Calls the judge. Equal requests are paid for once, which is how signals share work."""
    prompts: Prompts
    temperature: float = 0.0
    max_tokens: int = 2048


class Signal(Protocol):
    """A way to measure confidence.

    One whose question assumes that the code passes its functional tests also sets
    `conditional = True`, and is then scored on functional samples only.
    """

    @property
    def name(self) -> str: ...

    @property
    def needs(self) -> frozenset[str]:
        """Any of `judge`, `judge_logprobs`, `tokens`, `cohort` and `labels`."""

    @property
    def outcome(self) -> Outcome:
        """What it is a confidence in."""

    @property
    def prompts(self) -> tuple[str, ...]:
        """The templates that its readings depend on."""

    def measure(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Reading]:
        """One reading for each subject. With `cohort`, they are all the samples of one task."""

    def plan(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Request]:
        """What `measure` would ask, second tries aside."""
