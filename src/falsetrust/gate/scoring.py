"""Ask a model about prepared code. Fitting and checking both come through here."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from falsetrust import stats
from falsetrust.calls.cache import open_replies
from falsetrust.calls.endpoints import Endpoint
from falsetrust.calls.ledger import Ledger
from falsetrust.calls.workers import run_all
from falsetrust.errors import CallFailed, InputError
from falsetrust.gate.file import Questions
from falsetrust.languages.python.redaction import Prepared
from falsetrust.prompts import Prompts
from falsetrust.records import Reading, Reply, Request
from falsetrust.signals import Input, Judge, Signal, SignalInput, resolve_signals, signal_names
from falsetrust.study.running import resumable
from falsetrust.util.progress import Progress

LANGUAGE = "python"


@dataclass(frozen=True)
class UnitScore:
    """A model's readings of a unit: for each view, one for each signal."""

    unit: Prepared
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

    @property
    def counts(self) -> tuple[int, ...]:
        return stats.risky_calls(self.unit.views[0], LANGUAGE)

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


@dataclass(frozen=True)
class UnitScores:
    opinions: dict[Prepared, UnitScore]
    cost: float | None
    """Dollars paid for new calls. None where the price is not known."""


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
    questions: Questions,
    endpoint: Endpoint,
    replies: Path,
    max_cost: float | None,
    progress: Progress,
) -> UnitScores:
    """Every call is stored under `replies` before it is used, and is not made again."""
    distinct = list(dict.fromkeys(units))
    if not distinct:
        return UnitScores({}, 0.0)
    signals, prompts = code_only_signals(questions.signals), Prompts()
    opinions: dict[Prepared, UnitScore] = {}
    counting = threading.Lock()
    endpoint.model.check()
    with (
        resumable(),
        open_replies(replies) as stored,
        closing(Ledger(stored, {endpoint.name: endpoint}, max_cost)) as ledger,
    ):

        def judge(unit: Prepared) -> None:
            versions = set()

            def ask(request: Request) -> Reply:
                reply = ledger.ask(endpoint.name, request)
                # A call that the provider filtered names no model.
                if reply.finish != "filtered":
                    versions.add(reply.model_version)
                return reply

            inquiry = Judge(ask, prompts, questions.temperature, questions.max_tokens)
            readings = tuple(
                {s.name: _read(s, view, inquiry) for s in signals} for view in unit.views
            )
            with counting:
                opinions[unit] = UnitScore(unit, readings, frozenset(versions))
                spent = f"${ledger.spent:.4f} spent" if ledger.spent else ""
                progress("Judging", len(opinions), len(distinct), spent)

        progress("Judging", 0, len(distinct))
        run_all(distinct, judge, endpoint.model.concurrency, ledger.close)
    return UnitScores(opinions, ledger.spent if endpoint.price else None)


def _read(signal: Signal, code: str, inquiry: Judge) -> Reading:
    try:
        return signal.measure([SignalInput(code, LANGUAGE, "function", None)], inquiry)[0]
    except CallFailed as error:
        return Reading(None, error.problem)
