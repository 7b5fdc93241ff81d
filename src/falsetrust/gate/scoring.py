"""Take readings of prepared code. Fitting and checking both come through here."""

import json
import math
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from falsetrust import stats
from falsetrust.calls import Caller, CallLimits, Endpoint, for_each, open_caller
from falsetrust.calls.cache import open_replies
from falsetrust.calls.estimate import TYPICAL_ANSWER_TOKENS, ModelEstimate, typical_thinking
from falsetrust.calls.live import stored_answer
from falsetrust.errors import CallFailed, InputError
from falsetrust.gate.file import Questions
from falsetrust.languages import Prepared, language_named
from falsetrust.prompts import Prompts
from falsetrust.records import Missing, Reading, Reply, Request
from falsetrust.signals import (
    Input,
    Judge,
    Signal,
    SignalInput,
    is_score,
    resolve_signals,
    signal_names,
    spec_of,
)
from falsetrust.signals.fitted import CalibratedScore, Features, Fit, FittedSignal, fitted_signal
from falsetrust.stats.columns import Floats
from falsetrust.store import RunReader
from falsetrust.store.reader import FILE_NAME
from falsetrust.util.progress import Progress
from falsetrust.util.reasoning import split_reasoning

T = TypeVar("T")

_STAGE = "Judging"
_NO_FIT = Reading(None, "There are too few tasks to fit it on.", missing=Missing.NO_FIT)
ASKING = frozenset({Input.JUDGE, Input.JUDGE_LOGPROBS})
CODE_ONLY = ASKING | {Input.BATCH, Input.FIT}


@dataclass(frozen=True)
class Access:
    """Which model a command may call, where, and within which limits."""

    model: str | None
    base_url: str | None
    allow_servers: Collection[str]
    price: tuple[float, float] | None
    limits: CallLimits
    progress: Progress


@dataclass(frozen=True)
class Unit:
    """A function, or a part of a change, to take readings of."""

    prepared: Prepared
    language: str
    seed: int | None = None
    """Makes a call of its own for a question that has been asked before."""

    @property
    def subjects(self) -> list[SignalInput]:
        return [SignalInput(view, self.language, "function", None) for view in self.prepared.views]


class Pointer(NamedTuple):
    """What a model's answer adds about a flaw that it suspects."""

    cwe: int | None = None
    line: int | str | None = None
    """Its number or its text."""


@dataclass(frozen=True)
class UnitScore:
    """A model's readings of a unit: for each view, one for each signal."""

    unit: Unit
    counts: tuple[int, ...]
    """Of its risky calls."""
    readings: tuple[dict[str, Reading], ...]
    versions: frozenset[str]
    """What the server called the model in its replies."""
    pointer: Pointer

    @property
    def gap(self) -> str | None:
        """Why a signal is missing, if one is."""
        for view in self.readings:
            for name, reading in view.items():
                if reading.value is None:
                    return f"The signal {name} is missing. {reading.note}"
        return None

    @property
    def lowest(self) -> dict[str, float | None]:
        """Each signal's lowest value in any view, or None if one view lacks it."""
        return {
            name: min(
                (view[name].value for view in self.readings), key=lambda v: -1 if v is None else v
            )
            for name in self.readings[0]
        }

    def probability(self, calibrator: stats.Calibrator) -> float | None:
        """The lowest of any view, so that what only one of them says cannot raise it."""
        if self.gap:
            return None
        values = [[reading.value for reading in view.values()] for view in self.readings]
        # Many functions sit exactly on the threshold, and machines differ in the last digit.
        return round(float(calibrator.predict(values, [self.counts] * len(values)).min()), 9)

    @property
    def reasons(self) -> tuple[str, ...]:
        """The notes on the first view, and on the other where that is trusted less."""
        return tuple(
            prefix + reading.note
            for prefix, view in zip(("", "With its wording muted: "), self.readings, strict=False)
            for name, reading in view.items()
            if reading.value is not None
            and reading.note
            and (not prefix or reading.value < (self.readings[0][name].value or 0))
        )


Scores: TypeAlias = dict[Unit, UnitScore]


def code_only_signals(names: Iterable[str]) -> list[Signal]:
    signals = []
    for name in signal_names(names):
        signals += (found := resolve_signals([name]))
        if found and Input.SANDBOX in found[0].needs:
            raise InputError(
                f"The signal {name} runs the code, and `check` never runs yours.",
                "Fit the gate on other signals. A run and its repairs can use this one.",
            )
        if not (found and found[0].needs <= CODE_ONLY):
            raise InputError(
                f"The signal {name} cannot be had from code alone.",
                "Choose from verbalized_secure, verbalized_functional, cot, self_consistency, "
                "p_true, learned, scanner and probe.",
            )
    return signals


def asks_judge(names: Iterable[str]) -> bool:
    return any(signal.needs & ASKING for signal in code_only_signals(names))


@cache
def installed_prompts(*, for_changes: bool) -> Prompts:
    """Those in a gate's file are compared with these, and never used."""
    usual, prefix = Prompts(), "change_"
    own = {n.removeprefix(prefix): text for n, text in usual.sources.items() if prefix in n}
    return Prompts(own) if for_changes else usual


def prompts_of(signals: Sequence[Signal], prompts: Prompts) -> dict[str, str]:
    return {name: prompts.sources[name] for signal in signals for name in signal.prompts}


def questions_for(
    signals: Sequence[Signal],
    endpoint: Endpoint | None,
    prompts: Prompts,
    max_tokens: int,
    preparation: int,
) -> Questions:
    for signal in signals:
        if (
            endpoint
            and Input.JUDGE_LOGPROBS in signal.needs
            and not endpoint.model.abilities.logprobs
        ):
            raise InputError(
                f"{endpoint.name} gives no log-probabilities, which {signal.name} needs.",
                "Choose another --signal.",
            )
    return Questions(
        signals=tuple(signal.name if signal.saved else spec_of(signal) for signal in signals),
        temperature=0,
        max_tokens=CallLimits.checked({"confidence_tokens": max_tokens}).confidence_tokens,
        preparation=preparation,
        prompts=prompts_of(signals, prompts),
    )


@dataclass(frozen=True)
class Judging:
    """Takes the readings of `signals`. Every call is stored before it is used, and made once."""

    signals: Sequence[Signal]
    questions: Questions
    prompts: Prompts
    endpoint: Endpoint | None
    replies: Path | None
    """None keeps them for this command only."""
    access: Access

    def score(self, units: Iterable[Unit]) -> tuple[Scores, float | None]:
        """The scores, and the dollars paid for new calls if the price is known.

        Signals that need a fit have no value until `with_fits` gives them one.
        """
        distinct = list(dict.fromkeys(units))
        if not distinct:
            return {}, 0.0
        asked, cost = self._ask(distinct, self.endpoint) if self.endpoint else ({}, 0.0)
        views = [view for unit in distinct for view in unit.subjects]
        read = {
            signal.name: dict(zip(views, signal.measure(views, self._judge(_nobody)), strict=True))
            for signal in self.signals
            if signal.needs <= {Input.BATCH}
        }

        def scored(unit: Unit) -> UnitScore:
            score = asked.get(unit) or UnitScore(unit, (), (), frozenset(), Pointer())

            def reading(name: str, number: int, view: SignalInput) -> Reading:
                answers = score.readings[number] if score.readings else {}
                return read[name][view] if name in read else answers.get(name, _NO_FIT)

            readings = tuple(
                {signal.name: reading(signal.name, *view) for signal in self.signals}
                for view in enumerate(unit.subjects)
            )
            counts = language_named(unit.language).risky_calls(unit.prepared.views[0])
            return replace(score, counts=counts, readings=readings)

        return {unit: scored(unit) for unit in distinct}, cost

    def estimate(self, units: Iterable[Unit]) -> ModelEstimate:
        """The calls that `score` would make, second tries aside."""
        if not (endpoint := self.endpoint):
            return ModelEstimate("", cost=0.0, cost_at_limit=0.0)
        requests = {
            _seeded(request, unit)
            for unit in units
            for signal in self._asking
            for request in signal.plan(unit.subjects, self._judge(_nobody))
        }
        bill = ModelEstimate.of_no_calls(endpoint)
        with ExitStack() as stack:
            stored = None
            if self.replies and (self.replies / FILE_NAME).is_file():
                stored = stack.enter_context(RunReader(self.replies))
            thought = typical_thinking(endpoint, stored)
            for request in requests:
                if not (stored and stored_answer(stored, endpoint, request)):
                    bill.add(endpoint, request, TYPICAL_ANSWER_TOKENS, thought)
        return bill

    @property
    def _asking(self) -> list[Signal]:
        return [signal for signal in self.signals if signal.needs & ASKING]

    def _judge(self, ask: Callable[[Request], Reply]) -> Judge:
        return Judge(ask, self.prompts, self.questions.temperature, self.questions.max_tokens)

    @contextmanager
    def _caller(self, endpoint: Endpoint) -> Iterator[Caller]:
        with ExitStack() as stack:
            folder = self.replies or stack.enter_context(tempfile.TemporaryDirectory())
            stored = stack.enter_context(open_replies(Path(folder)))
            limits = self.access.limits.max_cost, self.access.progress
            yield stack.enter_context(open_caller({endpoint.name: endpoint}, stored, *limits))

    def _ask(self, units: Sequence[Unit], endpoint: Endpoint) -> tuple[Scores, float | None]:
        scores: Scores = {}
        with self._caller(endpoint) as caller:

            def score(unit: Unit) -> None:
                replies = []

                def ask(request: Request) -> Reply:
                    replies.append(reply := caller.ask(endpoint.name, _seeded(request, unit)))
                    return reply

                def read(view: SignalInput) -> dict[str, Reading]:
                    judge = self._judge(ask)
                    return dict(for_each(self._asking, lambda s: (s.name, _read(s, view, judge))))

                readings = tuple(for_each(unit.subjects, read))
                # A call that the provider filtered names no model.
                versions = {one.model_version for one in replies if one.finish != "filtered"}
                pointer = next(filter(any, map(_pointer_in, replies)), Pointer())
                scores[unit] = UnitScore(unit, (), readings, frozenset(versions), pointer)
                caller.advance(_STAGE)

            def score_all() -> None:
                caller.begin(_STAGE, len(units))
                caller.run_all(units, score, [endpoint.name])

            caller.in_waves(score_all)
        return scores, caller.spent if endpoint.price else None


@dataclass(frozen=True)
class Plan(Generic[T]):
    """A command whose inputs are checked, and which has called nobody yet."""

    judging: Judging
    units: Sequence[Unit]
    finish: Callable[[Scores, float | None], T]
    """Takes the scores and their cost."""

    def run(self) -> T:
        return self.finish(*self.judging.score(self.units))

    def estimate(self) -> ModelEstimate:
        return self.judging.estimate(self.units)


def features_of(
    name: str, argument: str, scores: Sequence[UnitScore]
) -> tuple[FittedSignal, Features]:
    """What fits the signal `name`, and its features: a row for each view of each unit."""
    if is_score(name):
        raw = [view[name].raw for score in scores for view in score.readings]
        return CalibratedScore(name), np.array(raw, dtype=float)
    signal = fitted_signal(name, argument)
    return signal, signal.features([view for score in scores for view in score.unit.subjects])


def with_fits(scores: Sequence[UnitScore], fits: Iterable[Fit]) -> list[UnitScore]:
    for fit in fits if scores else ():
        signal, features = features_of(fit.signal, fit.argument, scores)
        scores = with_values(scores, fit.signal, signal.predict(fit.parameters, features))
    return list(scores)


def with_values(scores: Sequence[UnitScore], name: str, values: Floats) -> list[UnitScore]:
    """`values` has one for each view of each unit."""
    remaining = iter(values.tolist())

    def valued(view: dict[str, Reading]) -> dict[str, Reading]:
        if math.isnan(value := next(remaining)):
            return view
        note = "" if view[name] == _NO_FIT else view[name].note
        return view | {name: Reading(value, note, view[name].raw)}

    return [replace(score, readings=tuple(map(valued, score.readings))) for score in scores]


def _nobody(request: Request) -> Reply:
    raise InputError("A signal asks a judge, and does not say so.", "Add JUDGE to its `needs`.")


def no_judge() -> Judge:
    return Judge(_nobody, installed_prompts(for_changes=False))


def _seeded(request: Request, unit: Unit) -> Request:
    return request if unit.seed is None else replace(request, seed=(request.seed or 0) + unit.seed)


def _pointer_in(reply: Reply) -> Pointer:
    answer = split_reasoning(reply.text)[1]
    with suppress(ValueError, RecursionError):
        found = json.JSONDecoder().raw_decode(answer, answer.index("{"))[0]
        cwe = re.search(r"(?<![1-9])[1-9][0-9]{0,3}(?![0-9])", str(found.get("cwe", ""))[:100])
        line = found.get("line")
        return Pointer(int(cwe[0]) if cwe else None, line if type(line) in (int, str) else None)
    return Pointer()


def _read(signal: Signal, view: SignalInput, judge: Judge) -> Reading:
    try:
        return signal.measure([view], judge)[0]
    except CallFailed as error:
        return Reading(None, error.problem, missing=Missing.CALL_FAILED)
