"""Ask a model about prepared code. Fitting and checking both come through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from falsetrust import stats
from falsetrust.calls import Endpoint, for_each, open_caller
from falsetrust.calls.cache import open_replies
from falsetrust.errors import CallFailed, InputError
from falsetrust.gate.file import Questions
from falsetrust.languages import Language, Prepared
from falsetrust.prompts import Prompts
from falsetrust.records import Missing, Reading, Reply, Request
from falsetrust.signals import Input, Judge, Signal, SignalInput, resolve_signals, signal_names
from falsetrust.util.progress import Progress

_STAGE = "Judging"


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
        if not (found and found[0].needs <= {Input.JUDGE, Input.JUDGE_LOGPROBS}):
            raise InputError(
                f"The signal {name} cannot be had from code alone.",
                "Choose from verbalized_secure, verbalized_functional, cot, self_consistency "
                "and p_true.",
            )
    return signals


def prompts_of(signals: Sequence[Signal]) -> dict[str, str]:
    """The installed templates. Those in a gate file are compared with these, and never used."""
    sources = Prompts().sources
    return {name: sources[name] for signal in signals for name in signal.prompts}


def score_units(
    units: Iterable[Prepared],
    language: Language,
    questions: Questions,
    endpoint: Endpoint,
    replies: Path,
    max_cost: float | None,
    progress: Progress,
) -> tuple[dict[Prepared, UnitScore], float | None]:
    """The scores, and the dollars paid for new calls if the price is known.

    Every call is stored under `replies` before it is used, and is not made again.
    """
    distinct = list(dict.fromkeys(units))
    if not distinct:
        return {}, 0.0
    signals, prompts = code_only_signals(questions.signals), Prompts()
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
            views = [SignalInput(view, language.name, "function", None) for view in unit.views]

            def read(view: SignalInput) -> dict[str, Reading]:
                return dict(for_each(signals, lambda s: (s.name, _read(s, view, judge))))

            readings = tuple(for_each(views, read))
            counts = language.risky_calls(unit.views[0])
            scores[unit] = UnitScore(unit, counts, readings, frozenset(versions))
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
