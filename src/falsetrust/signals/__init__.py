"""Signals: ways to learn how sure a model is of a piece of code.

Here is what a signal sees, how it asks and what it declares, and the signals by name.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol, SupportsFloat

from falsetrust.errors import InputError
from falsetrust.prompts import Prompts
from falsetrust.records import Reading, Reply, Request, Token, Verdict
from falsetrust.util.registry import Registry, unknown_name

Outcome = Literal["secure", "functional"]
SignalFunction = Callable[[str], SupportsFloat | None]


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
    BATCH = "batch"
    """Many samples in one call, for a program that is slow to start. It asks no judge."""
    FIT = "fit"
    """The labels of other families. It is a `signals.fitted.FittedSignal`."""
    SIGNALS = "signals"
    """The values of the run's other signals."""
    SANDBOX = "sandbox"
    """A way to run tests of its own on the code: `SignalInput.run_test`."""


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
    run_test: Callable[[str], Verdict] | None = field(default=None, compare=False)
    """Runs a pytest file as the code's only exploit test, with none of the task's in reach."""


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
    score: bool = False
    """It gives `Reading(None, raw=score)`, where higher is safer, and the run calibrates that."""
    argument: str = ""
    """One with a method `configured(text)` can be named as `NAME:TEXT`. That method returns the
    signal to use, whose `argument` is the text in a form that holds from any folder."""
    saved: str = ""
    """The file of `NAME:FIT.json`."""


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


class FunctionSignal(Signal):
    """A plain function from code to a number, or to None."""

    needs = frozenset({Input.BATCH})

    def __init__(self, function: SignalFunction) -> None:
        self.name, self._function = getattr(function, "__name__", ""), function
        if not self.name.isidentifier() or self.name in SIGNALS.names():
            raise InputError(
                f"{self.name or function} cannot be the name of a signal of your own.",
                "Define the function with `def`, under a name that no other signal has.",
            )
        self.description = f"the Python function {self.name}"

    def measure(self, subjects: Sequence[SignalInput], judge: Judge, /) -> list[Reading]:
        return [self._reading(self._function(subject.code)) for subject in subjects]

    def _reading(self, number: SupportsFloat | None) -> Reading:
        if number is not None and not isinstance(number, SupportsFloat):
            raise InputError(f"{self.name} returned {number!r:.60}.", "Return a number, or None.")
        if number is None or not math.isfinite(number):
            return Reading(None, f"the function returned {number}")
        return Reading(None, raw=float(number))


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
        "agreement": "falsetrust.signals.verbalized:AGREEMENT",
        "semantic_entropy": "falsetrust.signals.verbalized:SEMANTIC_ENTROPY",
        "learned": "falsetrust.signals.learned:LEARNED",
        "scanner": "falsetrust.signals.scanner:SCANNER",
        "probe": "falsetrust.signals.probe:PROBE",
        "self_test": "falsetrust.signals.self_test:SELF_TEST",
        "combined": "falsetrust.signals.combined:COMBINED",
        "pass_rate": "falsetrust.signals:PASS_RATE",
    },
)
_GROUPS = {"verbalized": ("verbalized_secure", "verbalized_functional")}
_FITTED_MEMBERS = ("version", "features", "fit", "predict")
STATED = ("verbalized_secure", "cot", "self_consistency", "p_true")
"""Signals in which a model answers whether code is secure. The first one present leads."""


def signal_names(names: Iterable[str]) -> list[str]:
    """Each once and in order, with its `:TEXT` if any. `verbalized` stands for both of its kind."""
    parts = (name.partition(":") for name in names)
    tidy = (name.strip().lower() + (text and f":{text}") for name, _, text in parts)
    return list(dict.fromkeys(member for name in tidy for member in _GROUPS.get(name, (name,))))


def resolve_signals(given: Iterable[str | SignalFunction]) -> list[Signal]:
    """The signals to measure: those given, but for any that is computed from the labels."""
    given = list(given)
    named = map(_with_defaults, signal_names(one for one in given if isinstance(one, str)))
    signals = [signal for signal in named if Input.LABELS not in signal.needs]
    signals += [FunctionSignal(one) for one in given if not isinstance(one, str)]
    names = [signal.name for signal in signals]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"There are two signals named {twice[0]}.", "Keep one.")
    return signals


def spec_of(signal: Declaration) -> str:
    """What names the same signal from any folder."""
    return ":".join(filter(None, [signal.name, signal.saved or signal.argument]))


def _with_defaults(spec: str) -> Signal:
    """A plug-in need not inherit from `Signal`, and may spell its needs as strings."""
    name, _, text = spec.partition(":")
    found: Any = SIGNALS.get(name)
    needs = frozenset(getattr(found, "needs", ()))
    if unknown := needs - set(Input):
        raise unknown_name(f"input for the signal {name}", min(map(str, unknown)), list(Input))
    is_saved = needs == {Input.FIT} and text.lower().endswith(".json")
    if text and not is_saved:
        if not hasattr(found, "configured"):
            fix = f"Name a saved fit as {name}:FIT.json." if needs == {Input.FIT} else "Remove it."
            raise InputError(f"The signal {name} cannot use {text!r}.", fix)
        found = found.configured(text)
    members = (*Declaration.__annotations__, "measure", "plan", *_FITTED_MEMBERS)
    own = {member: getattr(found, member) for member in members if hasattr(found, member)}
    if "measure" not in own and needs.isdisjoint({Input.LABELS, Input.FIT}):
        raise InputError(f"The signal {name} cannot measure.", "Give it a `measure` method.")
    if is_saved:
        own["saved"] = str(Path(text).resolve())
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


def needs_of(name: str) -> frozenset[Input]:
    return frozenset(getattr(_declared(name), "needs", ()))


def is_score(name: str) -> bool:
    return getattr(_declared(name), "score", Signal.score)


def is_conditional(name: str) -> bool:
    return getattr(_declared(name), "conditional", Signal.conditional)


def leading_first(names: Iterable[str]) -> list[str]:
    """The stated signals in their order, then the others as they came."""
    return sorted(names, key=lambda name: STATED.index(name) if name in STATED else len(STATED))


def leading(names: Iterable[str]) -> str | None:
    return next(iter(leading_first(names)), None)
