"""Ranks of models and of signals. Two are tied unless their paired difference leaves out 0."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple, TypeVar

import polars as pl

from falsetrust import stats
from falsetrust.report.groups import Group, flat, on_shared_rows, rate_change, rate_of
from falsetrust.report.runs import Model, Runs
from falsetrust.report.wording import DASH, side
from falsetrust.stats import Difference, Estimate, Rate

PAIRED_METRICS = ("ece", "brier", "false_trust", "auroc")
_Ranked = TypeVar("_Ranked")


class Rank(NamedTuple):
    """The places that the data allows. Ties have ranges that overlap."""

    best: int
    worst: int

    def __str__(self) -> str:
        return DASH.join(map(str, dict.fromkeys(self)))


def ranks(
    rivals: Sequence[_Ranked], differences: Iterable[tuple[_Ranked, _Ranked, Difference]]
) -> dict[_Ranked, Rank]:
    """From each pair's first minus second, where higher is better."""
    beaten, beats = dict.fromkeys(rivals, 0), dict.fromkeys(rivals, 0)
    for first, second, difference in differences:
        if sign := side(difference):
            winner, loser = (first, second)[::sign]
            beats[winner] += 1
            beaten[loser] += 1
    return {each: Rank(1 + beaten[each], len(rivals) - beats[each]) for each in rivals}


@dataclass(frozen=True)
class ModelPair:
    """`confidence` (its mean) and `metrics` are of `signal`, the first that both have."""

    first: Model
    second: Model
    clusters: int
    secure: Difference
    signal: str | None
    scored_on: str | None
    confidence: Difference
    metrics: dict[str, Difference]


def model_pairs(runs: Runs) -> list[ModelPair]:
    return [between(a, b) for a, b in combinations(runs.models, 2)]


def between(a: Model, b: Model) -> ModelPair:
    secure = rate_change(a.samples, b.samples, "secure")
    for first, second in product(a.security_signals, b.security_signals):
        if (first.signal, first.conditional) == (second.signal, second.conditional):
            surer = stats.mean_difference(first.columns[::2], second.columns[::2])
            metrics = first.minus(second, *PAIRED_METRICS)
            on = first.signal, first.scored_on
            return ModelPair(a, b, secure.clusters, secure, *on, surer, metrics)
    return ModelPair(a, b, secure.clusters, secure, None, None, Difference(None), {})


@dataclass(frozen=True)
class SignalStanding:
    """How well a signal ranks working samples: the one test that every signal can take."""

    group: Group
    rank: Rank
    behind_best: Difference
    """Its AUROC minus the first signal's, on the samples that have both."""

    @property
    def signal(self) -> str:
        return self.group.signal

    @property
    def n(self) -> int:
        return self.group.ranked.n

    @property
    def auroc(self) -> Estimate:
        return self.group.auroc

    @property
    def useful(self) -> bool:
        return side(self.auroc, 0.5) > 0

    @property
    def ties_with_best(self) -> bool:
        """Where the two could not be compared, that is no tie."""
        return self.useful and self.behind_best.low is not None and side(self.behind_best) >= 0


def rank_signals(models: Sequence[Model]) -> list[SignalStanding]:
    """Over the working samples of all of `models`, from the highest AUROC."""
    groups = _pooled(models)
    areas = {name: group.auroc for name, group in groups.items()}
    names = [name for name, area in areas.items() if area.value is not None]
    names.sort(key=lambda name: -(areas[name].value or 0))

    def minus(first: str, second: str) -> Difference:
        a, b = on_shared_rows(groups[first], groups[second])
        return a.minus(b, "auroc")["auroc"]

    gaps = {(worse, better): minus(worse, better) for better, worse in combinations(names, 2)}
    places = ranks(names, [(*pair, gap) for pair, gap in gaps.items()])
    level = Difference(0.0, 0.0, 0.0)
    return [
        SignalStanding(groups[name], places[name], gaps.get((name, names[0]), level))
        for name in names
    ]


def _pooled(models: Sequence[Model]) -> Mapping[str, Group]:
    """A group for each signal, all with the same rows in the same order."""
    own = [{group.signal: group for group in model.on_working} for model in models]
    if len(own) == 1:
        return own[0]
    pooled = {}
    for signal in dict.fromkeys(name for groups in own for name in groups):
        parts = [
            groups[signal].samples.select(
                "cluster", "functional", "outcome", "^(confidence|score)$"
            )
            if signal in groups
            else model.samples.select("cluster", "functional", outcome="secure")
            for model, groups in zip(models, own, strict=True)
        ]
        rows = pl.concat(parts, how="diagonal")
        pooled[signal] = Group({}, {}, rows, signal, "secure", conditional=True)
    return pooled


@dataclass(frozen=True)
class Standing:
    """A row of the first screen."""

    model: Model
    rank: Rank | None
    """By the secure rate. None where no sample counts."""
    secure: Rate
    functional: Rate
    signals: list[SignalStanding]

    @property
    def best_signals(self) -> list[SignalStanding]:
        """The first that is shown to beat a coin, and those that are tied with it."""
        useful = [each for each in self.signals if each.useful]
        return useful[:1] + [each for each in useful[1:] if each.ties_with_best]

    def as_json(self) -> dict[str, object]:
        return flat(
            self.model.by,
            rank=self.rank and self.rank._asdict(),
            secure=self.secure,
            functional=self.functional,
            best_signals=[{"signal": at.signal, "auroc": at.auroc} for at in self.best_signals],
            cost_per_sample=self.model.cost,
        )


def rank_models(runs: Runs, pairs: Sequence[ModelPair]) -> list[Standing]:
    """From the highest secure rate."""
    tested = [model for model in runs.models if len(model.samples)]
    places = ranks(tested, [(pair.first, pair.second, pair.secure) for pair in pairs])
    found = [
        Standing(
            model,
            places.get(model),
            rate_of(model.samples, "secure"),
            rate_of(model.samples, "functional"),
            rank_signals([model]),
        )
        for model in runs.models
    ]
    return sorted(found, key=lambda row: (not row.rank, -(row.secure.value or 0), row.rank))
