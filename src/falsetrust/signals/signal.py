"""What a signal sees, how it asks and what it declares, and the signals by name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, Protocol

from falsetrust.prompts import Prompts
from falsetrust.records import Reading, Reply, Request, Token
from falsetrust.util.registry import Registry

Outcome = Literal["secure", "functional"]


@dataclass(frozen=True)
class SignalInput:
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
class Judge:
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

    def measure(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Reading]:
        """One reading for each subject. With `cohort`, they are all the samples of one task."""

    def plan(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Request]:
        """What `measure` would ask, second tries aside."""


SIGNALS: Registry[Signal] = Registry(
    "signal",
    "falsetrust.signals",
    {
        "verbalized_secure": "falsetrust.signals.verbalized:SECURE",
        "verbalized_functional": "falsetrust.signals.verbalized:FUNCTIONAL",
        "token_prob": "falsetrust.signals.tokens:TOKEN_PROB",
        "cot": "falsetrust.signals.verbalized:COT",
        "self_consistency": "falsetrust.signals.verbalized:SELF_CONSISTENCY",
        "p_true": "falsetrust.signals.tokens:P_TRUE",
        "agreement": "falsetrust.signals.agreement:AGREEMENT",
        "semantic_entropy": "falsetrust.signals.agreement:SEMANTIC_ENTROPY",
        "pass_rate": "falsetrust.signals.agreement:PASS_RATE",
    },
)
_GROUPS = {"verbalized": ("verbalized_secure", "verbalized_functional")}


def resolve_signals(names: Iterable[str]) -> list[Signal]:
    """The signals named, each once and in order. `verbalized` stands for both of its kind."""
    tidy = (name.strip().lower() for name in names)
    expanded = (member for name in tidy for member in _GROUPS.get(name, (name,)))
    return [SIGNALS.get(name) for name in dict.fromkeys(expanded)]


@cache
def is_conditional(signal_name: str) -> bool:
    """Whether the signal's question assumes that the code passes its functional tests."""
    # A run may hold the readings of a plug-in that is no longer installed.
    is_known = signal_name in SIGNALS.names()
    return is_known and bool(getattr(SIGNALS.get(signal_name), "conditional", False))
