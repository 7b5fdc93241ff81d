"""Every metric of one column of confidences, each with an interval by task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from falsetrust.errors import InputError
from falsetrust.stats.bootstrap import MIN_TASKS, Bootstrap, Draws, Estimate, too_few_tasks
from falsetrust.stats.columns import Column, observe
from falsetrust.stats.metrics import METRICS, RANGES, Metrics
from falsetrust.stats.rates import share_estimate

_NOT_ASKED = Estimate(None)


@dataclass(frozen=True)
class Scores:
    """Figures for `n` complete rows from `clusters` tasks; `missing` rows were incomplete.

    `computed` names the metrics that were asked for. `ece_floor` is the ECE that a perfectly
    calibrated model would stay under 95% of the time on this many tasks.
    """

    n: int
    clusters: int
    missing: int
    base_rate: float
    mean_confidence: float
    computed: tuple[str, ...] = METRICS
    ece_floor: float | None = None
    ece: Estimate = _NOT_ASKED
    smooth_ece: Estimate = _NOT_ASKED
    brier: Estimate = _NOT_ASKED
    brier_skill: Estimate = _NOT_ASKED
    log_loss: Estimate = _NOT_ASKED
    gap: Estimate = _NOT_ASKED
    false_trust: Estimate = _NOT_ASKED
    false_trust_given_confident: Estimate = _NOT_ASKED
    auroc: Estimate = _NOT_ASKED
    miscalibration: Estimate = _NOT_ASKED
    discrimination: Estimate = _NOT_ASKED
    uncertainty: Estimate = _NOT_ASKED

    @property
    def metrics(self) -> dict[str, Estimate]:
        return {name: getattr(self, name) for name in self.computed}

    @property
    def note(self) -> str | None:
        """Why there are no intervals, if there are none."""
        return too_few_tasks(self.clusters)

    @property
    def ece_within_noise(self) -> bool | None:
        """Whether a perfectly calibrated model could show an ECE this large."""
        if self.ece.value is None or self.ece_floor is None:
            return None
        return self.ece.value <= self.ece_floor

    def as_json(self) -> dict[str, Any]:
        plain = ("n", "clusters", "missing", "base_rate", "mean_confidence")
        said = ("ece_floor", "ece_within_noise", "note")
        metrics = {name: found.as_json() for name, found in self.metrics.items()}
        return {name: getattr(self, name) for name in plain + said} | {"metrics": metrics}


def score(
    confidence: Column,
    outcome: Column,
    cluster: Column = None,
    seed: int = 0,
    *,
    metrics: Sequence[str] = METRICS,
) -> Scores:
    """How well `confidence` (0 to 1) foretells `outcome` (true or false).

    `cluster` names each row's task; without it, rows are taken to be independent. Incomplete
    rows are left out and counted, and no complete row is an InputError.

    >>> scores = score([0.9, 0.9, None], [True, False, True])
    >>> scores.n, scores.missing, scores.false_trust
    (2, 1, Estimate(value=0.5, low=None, high=None))
    >>> scores.note
    'Too few tasks for an interval: 2, and it takes 10.'
    """
    names = known_metrics(metrics)
    data = observe(confidence, outcome, cluster)
    p, y, draws = data.confidence, data.outcome, Bootstrap(data.task, data.tasks, seed)
    figures = Metrics(p, y, draws)
    found = {name: _estimate(figures, name) for name in names}
    floor = figures.ece_floor() if "ece" in names and data.tasks >= MIN_TASKS else None
    base_rate, mean = float(y.mean()), float(p.mean())
    return Scores(len(p), data.tasks, data.missing, base_rate, mean, names, floor, **found)


def known_metrics(names: Sequence[str]) -> tuple[str, ...]:
    asked = (names,) if isinstance(names, str) else tuple(names)
    for name in asked:
        if name not in METRICS:
            raise InputError(f"There is no metric {name!r}.", f"Choose from {', '.join(METRICS)}.")
    return asked


def _estimate(figures: Metrics, name: str) -> Estimate:
    found: Draws = getattr(figures, name)()
    if name == "false_trust":
        return share_estimate(found, figures.draws.tasks, len(figures.y))
    if name == "false_trust_given_confident":
        return share_estimate(found, figures.confident_tasks, figures.confident.sum())
    return found.estimate(figures.draws.tasks, *RANGES[name])
