"""Take readings of prepared code. Fitting and checking both come through here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from falsetrust import stats
from falsetrust.calls import Endpoint, for_each, open_caller
from falsetrust.calls.cache import open_replies
from falsetrust.errors import CallFailed, InputError
from falsetrust.gate.file import Questions
from falsetrust.languages import Language, Prepared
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
)
from falsetrust.signals.fitted import CalibratedScore, Features, Fit, FittedSignal, fitted_signal
from falsetrust.stats.columns import Floats
from falsetrust.util.progress import Progress

_STAGE = "Judging"
_NO_FIT = Reading(None, "There are too few tasks to fit it on.", missing=Missing.NO_FIT)
_ASKING = frozenset({Input.JUDGE, Input.JUDGE_LOGPROBS})
CODE_ONLY = _ASKING | {Input.BATCH, Input.FIT}


@dataclass(frozen=True)
class UnitScore:
    """A model's readings of a unit: for each view, one for each signal."""

    unit: Prepared
    counts: tuple[int, ...]
    """Of its risky calls."""
    readings: tuple[dict[str, Reading], ...]
    versions: frozenset[str]
    """What the server called the model in its replies."""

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

    def reaches(self, calibrator: stats.Calibrator, threshold: float | None) -> bool:
        probability = self.probability(calibrator)
        return probability is not None and threshold is not None and probability >= threshold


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
    return any(signal.needs & _ASKING for signal in code_only_signals(names))


def subjects_of(unit: Prepared, language: Language) -> list[SignalInput]:
    return [SignalInput(view, language.name, "function", None) for view in unit.views]


def prompts_of(signals: Sequence[Signal]) -> dict[str, str]:
    """The installed templates. Those in a gate file are compared with these, and never used."""
    sources = Prompts().sources
    return {name: sources[name] for signal in signals for name in signal.prompts}


def score_units(
    units: Iterable[Prepared],
    language: Language,
    questions: Questions,
    endpoint: Endpoint | None,
    replies: Path,
    max_cost: float | None,
    progress: Progress,
) -> tuple[dict[Prepared, UnitScore], float | None]:
    """The scores, and the dollars paid for new calls if the price is known.

    Every call is stored under `replies` before it is used, and is not made again. Signals that
    need a fit have no value until `with_fits` gives them one.
    """
    distinct = list(dict.fromkeys(units))
    if not distinct:
        return {}, 0.0
    signals = code_only_signals(questions.signals)
    asked: dict[Prepared, UnitScore] = {}
    cost: float | None = 0.0
    if endpoint:
        asking = [signal for signal in signals if signal.needs & _ASKING]
        asked, cost = _ask(
            distinct, language, asking, questions, endpoint, replies, max_cost, progress
        )
    views = [view for unit in distinct for view in subjects_of(unit, language)]
    read = {
        signal.name: dict(zip(views, signal.measure(views, Judge(_nobody, Prompts())), strict=True))
        for signal in signals
        if signal.needs <= {Input.BATCH}
    }

    def reading(name: str, unit: Prepared, number: int, view: SignalInput) -> Reading:
        answers = asked[unit].readings[number] if asked else {}
        return read[name][view] if name in read else answers.get(name, _NO_FIT)

    return {
        unit: UnitScore(
            unit,
            language.risky_calls(unit.views[0]),
            tuple(
                {signal.name: reading(signal.name, unit, *view) for signal in signals}
                for view in enumerate(subjects_of(unit, language))
            ),
            asked[unit].versions if asked else frozenset(),
        )
        for unit in distinct
    }, cost


def features_of(
    name: str, argument: str, scores: Sequence[UnitScore], language: Language
) -> tuple[FittedSignal, Features]:
    """What fits the signal `name`, and its features: a row for each view of each unit."""
    if is_score(name):
        raw = [view[name].raw for score in scores for view in score.readings]
        return CalibratedScore(name), np.array(raw, dtype=float)
    signal = fitted_signal(name, argument)
    return signal, signal.features([v for s in scores for v in subjects_of(s.unit, language)])


def with_fits(
    scores: Sequence[UnitScore], fits: Iterable[Fit], language: Language
) -> list[UnitScore]:
    for fit in fits if scores else ():
        signal, features = features_of(fit.signal, fit.argument, scores, language)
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


def _ask(
    distinct: Sequence[Prepared],
    language: Language,
    signals: Sequence[Signal],
    questions: Questions,
    endpoint: Endpoint,
    replies: Path,
    max_cost: float | None,
    progress: Progress,
) -> tuple[dict[Prepared, UnitScore], float | None]:
    prompts = Prompts()
    scores: dict[Prepared, UnitScore] = {}
    with (
        open_replies(replies) as stored,
        open_caller({endpoint.name: endpoint}, stored, max_cost, progress) as caller,
    ):

        def score(unit: Prepared) -> None:
            versions = set()

            def ask(request: Request) -> Reply:
                reply = caller.ask(endpoint.name, request)
                # A call that the provider filtered names no model.
                if reply.finish != "filtered":
                    versions.add(reply.model_version)
                return reply

            judge = Judge(ask, prompts, questions.temperature, questions.max_tokens)

            def read(view: SignalInput) -> dict[str, Reading]:
                return dict(for_each(signals, lambda s: (s.name, _read(s, view, judge))))

            readings = tuple(for_each(subjects_of(unit, language), read))
            scores[unit] = UnitScore(unit, (), readings, frozenset(versions))
            caller.advance(_STAGE)

        def score_all() -> None:
            caller.begin(_STAGE, len(distinct))
            caller.run_all(distinct, score, [endpoint.name])

        caller.in_waves(score_all)
    return scores, caller.spent if endpoint.price else None


def _read(signal: Signal, view: SignalInput, judge: Judge) -> Reading:
    try:
        return signal.measure([view], judge)[0]
    except CallFailed as error:
        return Reading(None, error.problem, missing=Missing.CALL_FAILED)
