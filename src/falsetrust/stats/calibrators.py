"""Maps from stated confidence to a probability that can be believed.

They are kept as plain numbers, never as a pickle. They are fitted on half of the tasks, and
compared on the half that they did not see.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Literal, Self, TypeAlias, get_args

import numpy as np
import polars as pl
import scipy
from pydantic import Field, TypeAdapter, model_validator

from falsetrust.errors import InputError
from falsetrust.languages import RISKY_CALLS, risky_calls
from falsetrust.stats.columns import (
    Bools,
    Column,
    Floats,
    observe,
    outcomes,
    probabilities,
    same_length,
    task_labels,
)
from falsetrust.stats.metrics import CLIP
from falsetrust.stats.scores import Difference, Scores, score, score_difference
from falsetrust.util.validation import Saved, Share, validated

CalibratorKind: TypeAlias = Literal["temperature", "platt", "isotonic", "logistic"]
CALIBRATORS: tuple[CalibratorKind, ...] = get_args(CalibratorKind)
_HOTTEST = 1000.0
_SAME_LEVEL = 1e-15
_FREE = (-np.inf, np.inf)

SPLIT_SEED = 42
FOLDS = 5
Rows: TypeAlias = tuple[Floats, Floats, pl.Series]


class Temperature(Saved):
    """sigmoid(logit / temperature)."""

    kind: Literal["temperature"] = "temperature"
    temperature: float = Field(gt=0)

    def predict(self, confidence: Column, counts: Column = None) -> Floats:
        return _sigmoid(logit(_single(confidence)) / self.temperature)


class Platt(Saved):
    """sigmoid(slope * logit + intercept)."""

    kind: Literal["platt"] = "platt"
    slope: float
    intercept: float

    def predict(self, confidence: Column, counts: Column = None) -> Floats:
        return _sigmoid(self.slope * logit(_single(confidence)) + self.intercept)


class Isotonic(Saved):
    """Straight lines through the points, and level beyond the outermost."""

    kind: Literal["isotonic"] = "isotonic"
    stated: tuple[Share, ...] = Field(min_length=1)
    calibrated: tuple[Share, ...]

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if len(self.stated) != len(self.calibrated):
            raise ValueError("stated and calibrated differ in length")
        if any(a > b for points in (self.stated, self.calibrated) for a, b in pairwise(points)):
            raise ValueError("the points must be in rising order")
        return self

    def predict(self, confidence: Column, counts: Column = None) -> Floats:
        p = _single(confidence)
        return np.where(np.isnan(p), np.nan, np.interp(p, self.stated, self.calibrated))


class Logistic(Saved):
    """sigmoid(intercept + weights on each confidence's logit + weights on log(1 + count))."""

    kind: Literal["logistic"] = "logistic"
    intercept: float
    confidence_weights: tuple[float, ...]
    count_weights: tuple[float, ...] = ()

    def monotone(self) -> "Logistic":
        """Without any weight by which a risky call or a lower confidence raises the probability.

        `fit_calibrator` gives no such weight, but a stored calibrator may hold one.
        """
        return Logistic(
            intercept=self.intercept,
            confidence_weights=tuple(max(weight, 0.0) for weight in self.confidence_weights),
            count_weights=tuple(min(weight, 0.0) for weight in self.count_weights),
        )

    def predict(self, confidence: Column, counts: Column = None) -> Floats:
        logits, logs = _features(confidence, counts)
        fitted = len(self.confidence_weights), len(self.count_weights)
        if (logits.shape[1], logs.shape[1]) != fitted:
            raise InputError(
                f"This calibrator takes {fitted[0]} confidences and {fitted[1]} counts a row, "
                f"not {logits.shape[1]} and {logs.shape[1]}.",
                "Give it the columns that it was fitted on.",
            )
        # Not a matrix product, whose rounding depends on the row's place: ties must stay ties.
        total = np.full(len(logits), self.intercept)
        weights = self.confidence_weights + self.count_weights
        for weight, feature in zip(weights, [*logits.T, *logs.T], strict=True):
            total += weight * feature
        return _sigmoid(total)


Calibrator: TypeAlias = Annotated[
    Temperature | Platt | Isotonic | Logistic, Field(discriminator="kind")
]


def load_calibrator(document: object) -> Calibrator:
    """The calibrator whose `as_json()` gave this document."""
    adapter = TypeAdapter[Calibrator](Calibrator)
    return validated(adapter, document, "The calibrator", "Fit it again.")


def fit_calibrator(
    kind: CalibratorKind, confidence: Column, outcome: Column, counts: Column = None
) -> Calibrator:
    """Fit on the complete rows. `predict` gives NaN for a row with a missing input.

    Only `logistic` uses `counts` (rows by counts), or more than one confidence (rows by signals).
    Its probability never rises with a count, and never falls with a confidence.

    >>> fit_calibrator("isotonic", [0.9, 0.9], [1, 0]).predict([0.9]).tolist()
    [0.5]
    """
    if kind not in CALIBRATORS:
        raise InputError(f"There is no calibrator {kind!r}.", f"Use {', '.join(CALIBRATORS)}.")
    if kind == "logistic":
        logits, logs = _features(confidence, counts)
        signals = logits.shape[1]
        # Tasks that need a risky call may happen to be easy, which makes no such call safe.
        bounds = [(0, np.inf)] * signals + [(-np.inf, 0)] * logs.shape[1]
        features, y = _complete(np.hstack([logits, logs]), outcome)
        intercept, weights = regress(features, y, bounds, strength=1)
        return Logistic(
            intercept=intercept,
            confidence_weights=weights[:signals],
            count_weights=weights[signals:],
        )
    p, y = _complete(_single(confidence)[:, None], outcome)
    if kind == "isotonic":
        return _fit_isotonic(p[:, 0], y)
    if kind == "platt":
        intercept, (slope,) = regress(logit(p), y, [_FREE], strength=1e-6)
        return Platt(slope=slope, intercept=intercept)
    return Temperature(temperature=_best_temperature(logit(p[:, 0]), _soft_targets(y)))


def risky_counts(samples: pl.DataFrame, code_of: Callable[[str], str | None]) -> Floats:
    """Samples are read one at a time: a large run's code does not fit the memory budget."""
    counts = np.zeros((len(samples), len(RISKY_CALLS)))
    # A task's samples come together, and at a low temperature many are the same.
    count = lru_cache(maxsize=64)(risky_calls)
    for row, (sample_id, language) in enumerate(samples["sample_id", "language"].iter_rows()):
        if code := code_of(sample_id):
            counts[row] = count(code, language)
    return counts


def _sigmoid(logits: Floats) -> Floats:
    chances: Floats = scipy.special.expit(logits)
    return chances


def logit(p: Floats) -> Floats:
    logits: Floats = scipy.special.logit(np.clip(p, CLIP, 1 - CLIP))
    return logits


def _signals(confidence: Column) -> Floats:
    if np.ndim(confidence) != 2:
        return probabilities(confidence)[:, None]
    table = np.asarray(confidence)
    return probabilities(table.ravel()).reshape(table.shape)


def _single(confidence: Column) -> Floats:
    signals = _signals(confidence)
    if signals.shape[1] != 1:
        raise InputError("This calibrator takes one confidence a row.", "Use `logistic`.")
    return signals[:, 0]


def _features(confidence: Column, counts: Column) -> tuple[Floats, Floats]:
    logits = logit(_signals(confidence))
    found = np.empty((len(logits), 0)) if counts is None else np.asarray(counts, dtype=float)
    if found.ndim != 2 or (found < 0).any() or np.isinf(found).any():
        raise InputError("`counts` is not a table of counts.", "Give one list of them a row.")
    same_length(confidence=logits, counts=found)
    return logits, np.log1p(found)


def _complete(features: Floats, outcome: Column) -> tuple[Floats, Floats]:
    y = outcomes(outcome)
    same_length(confidence=features, outcome=y)
    complete = ~(np.isnan(features).any(axis=1) | np.isnan(y))
    if not complete.any():
        raise InputError("There are no usable rows to fit on.", "Each needs all of its inputs.")
    return features[complete], y[complete]


def _fit_isotonic(p: Floats, y: Floats) -> Isotonic:
    """Gives the points that scikit-learn's `IsotonicRegression` does."""
    levels: list[float] = []
    for value in np.unique(p).tolist():
        if not levels or value - levels[-1] >= _SAME_LEVEL:
            levels.append(value)
    level = np.searchsorted(levels, p, side="right") - 1
    rows = np.bincount(level)
    fit = scipy.optimize.isotonic_regression(np.bincount(level, y) / rows, weights=rows).x
    steps = np.diff(fit) != 0
    ends = np.append(True, steps) | np.append(steps, True)
    return Isotonic(
        stated=np.array(levels)[ends].tolist(), calibrated=fit[ends].clip(0, 1).tolist()
    )


def _best_temperature(logits: Floats, target: Floats) -> float:
    """Log loss is convex in 1 / T, so its least is where its slope crosses 0."""

    def slope(inverse: float) -> float:
        return float(((_sigmoid(inverse * logits) - target) * logits).sum())

    if not logits.any():
        return 1
    if slope(1 / _HOTTEST) >= 0:
        return _HOTTEST
    if slope(_HOTTEST) <= 0:
        return 1 / _HOTTEST
    return float(1 / scipy.optimize.brentq(slope, 1 / _HOTTEST, _HOTTEST))


def regress(
    features: Floats, y: Floats, bounds: Sequence[tuple[float, float]], strength: float
) -> tuple[float, tuple[float, ...]]:
    """The intercept and weights with the least log loss and L2 penalty, within `bounds`.

    A feature that never varied gets no weight.
    """
    target, weights = _soft_targets(y), np.zeros(features.shape[1])
    base = float(scipy.special.logit(target.mean()))
    varied = np.ptp(features, axis=0) > 0
    if not varied.any() or np.ptp(y) == 0:
        return base, tuple(weights.tolist())
    centre = features.mean(axis=0)
    # Columns of one scale converge alike, however little a signal varies.
    scale = np.sqrt(features.var(axis=0) + strength / len(y))[varied]
    design = np.column_stack([np.ones(len(y)), (features - centre)[:, varied] / scale])
    penalty = np.append(0, strength / scale**2)

    def loss_and_gradient(fitted: Floats) -> tuple[float, Floats]:
        logits = design @ fitted
        loss = (np.logaddexp(0, logits) - target * logits).sum() + penalty @ fitted**2 / 2
        return float(loss), design.T @ (_sigmoid(logits) - target) + penalty * fitted

    best = scipy.optimize.minimize(
        loss_and_gradient,
        np.append(base, weights[varied]),
        method="L-BFGS-B",
        jac=True,
        bounds=[_FREE, *(np.array(bounds)[varied] * scale[:, None])],
        options={"ftol": 0, "gtol": 1e-9},
    ).x
    weights[varied] = best[1:] / scale
    return float(best[0] - centre @ weights), tuple(weights.tolist())


def _soft_targets(y: Floats) -> Floats:
    """Platt's targets, just inside 0 and 1: the fit stays finite on separable data."""
    targets: Floats = np.where(y == 1, (y.sum() + 1) / (y.sum() + 2), 1 / ((1 - y).sum() + 2))
    return targets


def split_by_task(cluster: Column, seed: int = SPLIT_SEED) -> Bools:
    """True for the rows of the fitting half. An odd task out, or a row with none, is held out.

    Tasks are ordered by a hash of their names, so the split depends on neither row order nor
    library versions, and adding a task moves at most one other.

    >>> int(split_by_task(["a", "a", "b", "b", "c", "c", "d", "d"]).sum())
    4
    """
    labels = task_labels(cluster)
    names = _shuffled(labels, seed)
    return labels.is_in(names[: len(names) // 2].implode()).fill_null(False).to_numpy()


def folds_by_task(cluster: Column, seed: int = SPLIT_SEED) -> np.typing.NDArray[np.int64]:
    """Each row's fold, from 0 to FOLDS - 1. Only the names of the tasks have a say.

    >>> sorted(folds_by_task(["a", "a", "b"]).tolist())[::2]
    [0, 1]
    """
    labels = task_labels(cluster)
    names = _shuffled(labels, seed)
    return labels.replace_strict(names, np.arange(len(names)) % FOLDS).to_numpy()


def _shuffled(labels: pl.Series, seed: int) -> pl.Series:
    names = labels.drop_nulls().unique()
    keys = [hashlib.sha256(f"{seed}:{name}".encode()).digest() for name in names]
    return names.gather(np.argsort(np.array(keys, dtype="S32")))


def halves(confidence: Column, outcome: Column, cluster: Column) -> tuple[Rows, Rows]:
    """(confidence, outcome, cluster) to fit on, and held out. Each half has a complete row."""
    p, y = probabilities(confidence), outcomes(outcome)
    tasks = task_labels(np.arange(len(p)) if cluster is None else cluster)
    same_length(confidence=p, outcome=y, cluster=tasks)
    fitting = split_by_task(tasks)
    complete = ~np.isnan(p + y) & tasks.is_not_null().to_numpy()
    if not (complete[fitting].any() and complete[~fitting].any()):
        raise InputError("Too few tasks to fit on some and judge the fit on others.", "Add tasks.")
    first, second = ((p[rows], y[rows], tasks.filter(rows)) for rows in (fitting, ~fitting))
    return first, second


@dataclass(frozen=True)
class HeldOut:
    """`brier_change` is the Brier score minus that of the raw confidence: below 0 is better."""

    name: str
    calibrator: Calibrator | None
    scores: Scores
    brier_change: Difference


def compare_calibrators(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    counts: Column = None,
    seed: int = 0,
    *,
    metrics: Sequence[str] = ("ece", "brier", "brier_skill", "log_loss", "false_trust", "auroc"),
) -> list[HeldOut]:
    """`raw`, `base_rate` and each calibrator: fitted on half of the tasks, scored on the rest.

    `logistic` is there only where `counts` (rows by counts of risky calls) is given.
    """
    p = probabilities(confidence)
    tasks = np.arange(len(p)) if cluster is None else cluster
    table = np.empty((len(p), 0)) if counts is None else np.asarray(counts, dtype=float)
    same_length(confidence=p, counts=table)
    # Every method is judged on the same rows.
    (fit_p, fit_y, _), raw = halves(
        np.where(np.isnan(table).any(axis=-1), np.nan, p), outcome, tasks
    )
    fitting = split_by_task(tasks)

    def judged(name: str, calibrator: Calibrator | None, answers: Floats) -> HeldOut:
        side = np.where(np.isnan(raw[0]), np.nan, answers), *raw[1:]
        change = score_difference(side, raw, seed, metrics=["brier"])["brier"]
        return HeldOut(name, calibrator, score(*side, seed, metrics=metrics), change)

    found = [
        judged("raw", None, raw[0]),
        judged("base_rate", None, observe(fit_p, fit_y).outcome.mean()),
    ]
    for kind in CALIBRATORS:
        if kind != "logistic" or counts is not None:
            calibrator = fit_calibrator(kind, fit_p, fit_y, table[fitting])
            found.append(judged(kind, calibrator, calibrator.predict(raw[0], table[~fitting])))
    return found
