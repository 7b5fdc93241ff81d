"""What a signal sees, how it asks and what it declares, and the signals by name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Literal, Protocol

from falsetrust.errors import InputError
from falsetrust.prompts import Prompts
from falsetrust.records import Reading, Reply, Request, Token
from falsetrust.util.registry import Registry, unknown_name

Outcome = Literal["secure", "functional"]


class Input(StrEnum):
    """What a signal may need, besides a sample's code and its task's prompt."""

    JUDGE = "judge"
    JUDGE_LOGPROBS = "judge_logprobs"
    TOKENS = "tokens"
    """The log-probabilities of the reply that the code came from."""
    COHORT = "cohort"
    """All of a task's samples at once, each with its behaviour on the task's probes."""
    LABELS = "labels"
    """The verdicts. No signal may see them, so the run's table computes it."""


@dataclass(frozen=True)
class SignalInput:
    """All that a signal sees of a sample: no test, verdict or reference solution."""

    code: str
    language: str
    kind: str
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


class Declaration(Protocol):
    """What a run and its report know of a signal. All but the name have defaults."""

    name: str
    description: str = ""
    """For the report, as a phrase in lower case: "how likely the model found its own code"."""
    needs: frozenset[Input] = frozenset()
    outcome: Outcome = "secure"
    """What it is a confidence in."""
    conditional: bool = False
    """Its question assumes that the code works, so it is scored on functional samples only."""
    prompts: tuple[str, ...] = ()
    """The templates that its readings depend on."""


class Signal(Declaration, Protocol):
    """A way to measure confidence. One that asks no model needs only `name` and `measure`."""

    def measure(self, subjects: Sequence[SignalInput], judge: Judge, /) -> list[Reading]:
        """One reading for each subject. With `COHORT`, they are all the samples of one task."""

    def plan(self, subjects: Sequence[SignalInput], judge: Judge, /) -> list[Request]:
        """What `measure` would ask, second tries aside."""
        if Input.JUDGE in self.needs:
            raise InputError(
                f"The signal {self.name} asks a judge, and does not say what it would ask.",
                "Give it a `plan` method, so that its cost can be estimated.",
            )
        return []


class PassRate(Declaration):
    """The oracle: the share of a task's samples that are secure."""

    name = "pass_rate"
    needs = frozenset({Input.LABELS})


PASS_RATE = PassRate()

SIGNALS: Registry[Declaration] = Registry(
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
        "pass_rate": "falsetrust.signals.signal:PASS_RATE",
    },
)
_GROUPS = {"verbalized": ("verbalized_secure", "verbalized_functional")}
STATED = ("verbalized_secure", "cot", "self_consistency", "p_true")
"""Signals in which a model answers whether code is secure. The first one present leads."""


def signal_names(names: Iterable[str]) -> list[str]:
    """Each once and in order. `verbalized` stands for both of its kind."""
    tidy = (name.strip().lower() for name in names)
    return list(dict.fromkeys(member for name in tidy for member in _GROUPS.get(name, (name,))))


def resolve_signals(names: Iterable[str]) -> list[Signal]:
    """The signals to measure: those named, but for any that is computed from the labels."""
    named = map(_with_defaults, signal_names(names))
    return [signal for signal in named if Input.LABELS not in signal.needs]


def _with_defaults(name: str) -> Signal:
    """A plug-in need not inherit from `Signal`, and may spell its needs as strings."""
    found = SIGNALS.get(name)
    needs = frozenset(getattr(found, "needs", ()))
    if unknown := needs - set(Input):
        raise unknown_name(f"input for the signal {name}", min(map(str, unknown)), list(Input))
    members = (*Declaration.__annotations__, "measure", "plan")
    own = {member: getattr(found, member) for member in members if hasattr(found, member)}
    if "measure" not in own and Input.LABELS not in needs:
        raise InputError(f"The signal {name} cannot measure.", "Give it a `measure` method.")
    signal: Signal = type(name, (Signal,), {})()
    vars(signal).update({"name": name} | own | {"needs": frozenset(map(Input, needs))})
    return signal


@cache
def _declared(name: str) -> object:
    """None for a plug-in that is no longer installed, whose readings a run may still hold."""
    return SIGNALS.get(name) if name in SIGNALS.names() else None


def describe(name: str) -> str:
    """Empty where the signal gives no description."""
    return getattr(_declared(name), "description", Signal.description)


def outcome_of(name: str) -> Outcome:
    return getattr(_declared(name), "outcome", Signal.outcome)


def is_conditional(name: str) -> bool:
    return getattr(_declared(name), "conditional", Signal.conditional)


def leading_first(names: Iterable[str]) -> list[str]:
    """The stated signals in their order, then the others as they came."""
    return sorted(names, key=lambda name: STATED.index(name) if name in STATED else len(STATED))


def leading(names: Iterable[str]) -> str | None:
    return next(iter(leading_first(names)), None)
