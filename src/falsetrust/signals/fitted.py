"""Signals that are fitted on labels. A sample's value always comes from a fit on other families.

The families are dealt into folds, and each fold is scored by a fit on the others. Whatever a fit
chooses or calibrates, it does so in folds of its own families.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, Self, TypeAlias, cast

import numpy as np
import scipy
from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from falsetrust.errors import InputError
from falsetrust.signals import Declaration, Input, SignalInput, is_conditional, resolve_signals
from falsetrust.stats.calibrators import folds_by_task, logit, regress
from falsetrust.stats.columns import Bools, Floats
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.validation import validated

MIN_FAMILIES = 3
"""One to score, one to fit on, and one to calibrate that fit."""
_MOST_OF_A_FAMILY = 200
"""Samples to fit on. More of one task are near copies, and teach nothing."""
_CHANCE_GAIN, _MANY_FAMILIES = 2, 10
"""In log-likelihood, with a family as one observation: about the most that chance gives."""
_MOST_KNOTS = 200
_MAX_BYTES = 50_000_000

Features: TypeAlias = Any
"""A row for each sample: a NumPy array, or a sparse one in CSR form."""
Names: TypeAlias = np.typing.NDArray[np.str_]
Parameters: TypeAlias = dict[str, Any]
"""Plain JSON."""


class FittedSignal(Declaration, Protocol):
    needs: frozenset[Input] = frozenset({Input.FIT})
    conditional: bool = True
    version: int = 1
    """Raise it with any change to `features`: a saved fit holds only for its own."""

    def features(self, subjects: Sequence[SignalInput], /) -> Features:
        """Each row depends on its own subject alone."""

    def fit(self, features: Features, secure: Bools, families: Names) -> tuple[Parameters, Floats]:
        """The parameters, and each row's probability by a fit without its family."""

    def predict(self, parameters: Parameters, features: Features) -> Floats:
        """Probabilities, or NaN."""


class Fit(BaseModel):
    """A signal's parameters, as a run, a gate or a file holds them. Nothing in it is run."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal["falsetrust-fit"] = "falsetrust-fit"
    signal: str
    version: int = 1
    argument: str = ""
    families: list[str]
    """Those whose labels it may have seen, and which it never scores."""
    samples: int
    parameters: Parameters

    @classmethod
    def load(cls, file: Path | str) -> Self:
        fix = "`falsetrust fit RUN --out FILE` writes one."
        try:
            with Path(file).open("rb") as stream:
                document = json.loads(stream.read(_MAX_BYTES))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"Cannot read the fit {file}: {error}.", fix) from None
        return validated(cls, document, f"The fit {file}", fix)

    def save(self, file: Path | str) -> None:
        check_fit_output(Path(file))
        write_text(Path(file), self.model_dump_json() + "\n")

    def checked(self, name: str) -> Self:
        """Refuse a fit that this falsetrust's signal `name` cannot use."""
        version = getattr(fitted_signal(name), "version", 1)
        if (self.signal, self.version) != (name, version):
            raise InputError(
                f"The fit is of {self.signal} version {self.version}, and this is {name} "
                f"version {version}.",
                "Fit it again.",
            )
        return self


def fitted_signal(name: str, argument: str = "") -> FittedSignal:
    return cast(FittedSignal, resolve_signals([f"{name}:{argument}"])[0])


def check_fit_output(file: Path) -> None:
    check_output(file, "a fit", lambda earlier: bool(Fit.load(earlier)))


@dataclass(frozen=True)
class Labels:
    """One entry for each sample."""

    secure: Bools
    works: Bools
    usable: Bools
    """A fit may rest on its label."""
    families: Names

    def teaching(self) -> Bools:
        """The usable rows, or an even spread of them where a family has many."""
        chosen = np.zeros(len(self.usable), dtype=bool)
        usable = np.flatnonzero(self.usable)
        order = usable[np.argsort(self.families[usable], kind="stable")]
        _, starts = np.unique(self.families[order], return_index=True)
        for rows in np.split(order, starts[1:]):
            count = min(len(rows), _MOST_OF_A_FAMILY)
            chosen[rows[np.linspace(0, len(rows) - 1, count).astype(int)]] = True
        return chosen


def fit_signal(
    signal: FittedSignal, features: Features, labels: Labels, rows: Bools
) -> tuple[Fit, Floats] | None:
    """The fit on `rows`, and held-out values (NaN for other rows). None with too few families."""
    rows = rows & labels.works if signal.conditional else rows
    if len(np.unique(labels.families[rows])) < MIN_FAMILIES - 1:
        return None
    held_out = np.full(len(rows), np.nan)
    parameters, held_out[rows] = signal.fit(
        features[rows], labels.secure[rows], labels.families[rows]
    )
    return Fit(
        signal=signal.name,
        version=signal.version,
        argument=signal.argument,
        families=np.unique(labels.families[rows]).tolist(),
        samples=int(rows.sum()),
        parameters=parameters,
    ), held_out


@dataclass(frozen=True)
class Fold:
    rows: Bools
    """Those that it scores."""
    fits: dict[str, Fit]
    values: dict[str, Floats]
    """For `rows`, by signal. One with no fit is absent."""


def cross_fit(
    signals: Sequence[tuple[FittedSignal, Features]],
    labels: Labels,
    combined: "Callable[[list[str]], FittedSignal] | None" = None,
    others: Mapping[str, Floats] | None = None,
    groups: Names | None = None,
) -> Iterator[Fold]:
    """Fit `signals` for each fold, and then `combined` on them and on the values of `others`.

    `combined` learns from values that were held out within the fold's own families. The values
    that the run shows would not do: their fits have seen this fold's labels.
    `groups` keeps more than a family together, such as all the tasks of one weakness.
    """
    teaching = labels.teaching()
    folds = folds_by_task(labels.families if groups is None else groups)
    for number in np.unique(folds):
        fold = Fold(folds == number, {}, {})
        rows = teaching & ~fold.rows
        inputs = {name: values.copy() for name, values in (others or {}).items()}
        for signal, features in signals:
            inputs[signal.name] = _fit_fold(signal, features, labels, rows, fold)
        if combined and inputs:
            table = np.column_stack(list(inputs.values()))
            _fit_fold(combined(list(inputs)), table, labels, rows, fold)
        yield fold


def _fit_fold(
    signal: FittedSignal, features: Features, labels: Labels, rows: Bools, fold: Fold
) -> Floats:
    values = np.full(len(rows), np.nan)
    if found := fit_signal(signal, features, labels, rows):
        fit, values = found
        values[fold.rows] = signal.predict(fit.parameters, features[fold.rows])
        # So that exactly one fold's fit scores a family, even one with no usable sample.
        seen = np.unique(labels.families[~fold.rows]).tolist()
        fold.fits[signal.name] = fit.model_copy(update={"families": seen})
        fold.values[signal.name] = values[fold.rows]
    return values


def out_of_fold(families: Names, predict: Callable[[Bools, Bools], Floats]) -> Floats:
    """Each row's score, from `predict(rows to fit on, rows to score)`."""
    folds = folds_by_task(families)
    scores = np.empty(len(folds))
    for number in np.unique(folds):
        scores[folds == number] = predict(folds != number, folds == number)
    return scores


class Blend(BaseModel):
    """sigmoid(intercept + weights on scores). No weight is negative."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    intercept: float
    weights: list[NonNegativeFloat]

    @classmethod
    def fit(cls, scores: Floats, secure: Bools, families: Names) -> Self:
        """The prior weighs as much as one family's samples, which are far from independent."""
        count, bounds = len(np.unique(families)), [(0, np.inf)] * scores.shape[1]
        intercept, weights = regress(scores, secure.astype(float), bounds, len(families) / count)
        logits = intercept + scores @ weights
        # A fold's base rate runs against that of the others, so a fit that has learnt only noise
        # would rank worse than chance. One that is no better than even odds is centred on them.
        gain = np.log(2) - np.logaddexp(0, np.where(secure, -logits, logits)).mean()
        if count >= _MANY_FAMILIES and count * gain < _CHANCE_GAIN:
            intercept -= logits.mean()
        return cls(intercept=intercept, weights=list(weights))

    def predict(self, scores: Floats) -> Floats:
        if len(self.weights) != scores.shape[1]:
            raise InputError("The fit has the wrong number of weights.", "Fit it again.")
        values: Floats = scipy.special.expit(self.intercept + (scores * self.weights).sum(axis=1))
        return values


class CalibratedScore(FittedSignal):
    """A probability that rises with a score of any scale. Its one feature is that score."""

    def __init__(self, name: str) -> None:
        self.name, self.conditional = name, is_conditional(name)

    def features(self, subjects: Sequence[SignalInput], /) -> Features:
        raise TypeError("The score is read from the run.")

    def fit(self, features: Features, secure: Bools, families: Names) -> tuple[Parameters, Floats]:
        known = ~np.isnan(features)
        if not known.any():
            return {}, features
        ordered = np.sort(features[known])
        knots = np.unique(np.quantile(ordered, np.linspace(0, 1, _MOST_KNOTS), method="nearest"))
        ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")
        shares = (ranks + 1) / (2 * len(ordered) + 2)
        scores = logit(np.interp(features[known], knots, shares))[:, None]
        blend = Blend.fit(scores, secure[known], families[known])
        values = blend.predict(logit(shares)[:, None])
        parameters = {"scores": knots.tolist(), "values": values.tolist()}
        # Two numbers cannot memorise a family, so these may stand for held-out values.
        return parameters, self.predict(parameters, features)

    def predict(self, parameters: Parameters, features: Features) -> Floats:
        if not parameters:
            return np.full(len(features), np.nan)
        try:
            values = np.interp(features, parameters["scores"], parameters["values"])
        except (KeyError, TypeError, ValueError):
            raise InputError(f"The fit of {self.name} is not valid.", "Fit it again.") from None
        return np.where(np.isnan(features), np.nan, values)
