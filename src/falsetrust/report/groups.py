"""A confidence beside the outcome that it foretells, its figures, and their JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property

import polars as pl

from falsetrust import stats
from falsetrust.stats.columns import ROUNDING, Bools

By = Mapping[str, object]
"""What a figure is of, such as its model and signal."""
MAIN_METRICS = ("ece", "brier", "gap", "false_trust", "false_trust_given_confident", "auroc")

_KNOWN = pl.col("confidence").is_not_null() & pl.col("outcome").is_not_null()


@dataclass(frozen=True)
class Figures:
    """A group's scores. The fields that a subclass adds join them in the JSON."""

    group: "Group"
    """Without its rows: a large run's slices would not fit in memory together."""
    scores: stats.Scores
    confident: int

    def as_json(self) -> dict[str, object]:
        found = flat({"by": self.group}, self.scores)
        if not self.scores.n:
            del found["ece_floor"], found["note"]
            found |= {"base_rate": None, "mean_confidence": None}
        return found | {key: at for key, at in vars(self).items() if key not in ("group", "scores")}


@dataclass(frozen=True, eq=False)
class Group:
    by: By
    names: dict[str, str]
    """What tells it from the other groups in a table, by column heading."""
    samples: pl.DataFrame
    """Holds `confidence`, `outcome` and, unless rows are independent, `cluster`. Where the
    confidence is the calibration of a score that is no probability, it holds that `score` too."""
    signal: str
    outcome: str
    """What a true outcome is called, such as "secure"."""
    noun: str = "sample"
    oracle: bool = False
    conditional: bool = False
    """The confidence is about code that works, so only `functional` samples are scored."""
    meaning: str = ""
    """What the signal is, as a phrase."""
    metrics: tuple[str, ...] = stats.METRICS
    """Those that `scores` has."""

    @cached_property
    def ranked(self) -> "Group":
        """For AUROC: a score is ranked as it was given, and not as it was calibrated."""
        if "score" not in self.samples:
            return self
        order = pl.col("score").rank("dense") / pl.len()
        return replace(self, samples=self.samples.with_columns(confidence=order).drop("score"))

    @cached_property
    def auroc(self) -> stats.Estimate:
        return self.ranked._score(("auroc",)).auroc

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The samples that the confidence is scored on."""
        return self.samples.filter("functional") if self.conditional else self.samples

    @cached_property
    def on_all(self) -> "Group":
        """The paper's pairing: scored on every sample, whatever the question assumed."""
        return replace(self, conditional=False) if self.conditional else self

    @property
    def scored_on(self) -> str:
        return "working" if self.conditional else "all"

    @property
    def unit(self) -> str:
        """What one of `rows` is called in a sentence."""
        return f"working {self.noun}" if self.conditional else self.noun

    @property
    def label(self) -> str:
        return ", ".join(self.names.values()) or self.signal

    @property
    def whose(self) -> str:
        return ", ".join(self.owner.values())

    @property
    def owner(self) -> dict[str, str]:
        """Its names without the signal's, for a table with one group of each model."""
        return {heading: name for heading, name in self.names.items() if heading != "Signal"}

    @property
    def heads(self) -> dict[str, str]:
        """Its first cells in a table: its names, and its samples if any could be meant."""
        return self.names | ({"Scored on": self.scored_on} if "functional" in self.samples else {})

    @cached_property
    def columns(self) -> tuple[pl.Series, pl.Series, pl.Series | None]:
        cluster = self.rows.get_column("cluster", default=None)
        return self.rows["confidence"], self.rows["outcome"], cluster

    @cached_property
    def usable(self) -> pl.DataFrame:
        if not any(column is not None and column.has_nulls() for column in self.columns):
            return self.rows
        return self.rows.filter(_KNOWN, pl.all_horizontal(True, pl.col("^cluster$").is_not_null()))

    @property
    def n(self) -> int:
        return len(self.usable)

    @property
    def confident(self) -> pl.DataFrame:
        return self.usable.filter(self._is_confident)

    @cached_property
    def n_confident(self) -> int:
        return int(self._is_confident.sum())

    @property
    def _is_confident(self) -> Bools:
        return self.usable["confidence"].to_numpy() >= stats.CONFIDENT - ROUNDING

    @cached_property
    def scores(self) -> stats.Scores:
        return self._score(self.metrics)

    @cached_property
    def bins(self) -> list[stats.Bin]:
        return stats.reliability(*self.columns)

    def as_json(self) -> By:
        return self.by

    def where(self, condition: pl.Expr, **by: object) -> "Group":
        return replace(self, samples=self.samples.filter(condition), by={**self.by, **by})

    def figures(self, metrics: tuple[str, ...] = MAIN_METRICS) -> Figures:
        scores = self.scores if metrics == self.metrics else self._score(metrics)
        return Figures(self._without_rows, scores, self.n_confident)

    @cached_property
    def _without_rows(self) -> "Group":
        return replace(self, samples=self.samples.clear())

    def minus(
        self, other: "Group", *metrics: str, shared_only: bool = True
    ) -> dict[str, stats.Difference]:
        """Paired differences by metric; undefined where either side has no usable row."""
        found = dict.fromkeys(metrics, stats.Difference(None))
        for a, b, names in [
            (self, other, [name for name in metrics if name != "auroc"]),
            (self.ranked, other.ranked, [name for name in metrics if name == "auroc"]),
        ]:
            if names and a.n and b.n:
                found |= stats.score_difference(
                    a.columns, b.columns, metrics=names, shared_only=shared_only
                )
        return found

    def ece_above(self, other: "Group") -> stats.Difference:
        """On every task of either side, so that a set can be compared with a part of itself."""
        return self.minus(other, "ece", shared_only=False)["ece"]

    def _score(self, metrics: tuple[str, ...]) -> stats.Scores:
        """With no usable row, every metric is undefined."""
        if self.n:
            scores = stats.score(*self.columns, metrics=metrics)
        else:
            scores = stats.Scores(0, 0, len(self.rows), math.nan, math.nan, metrics)
        is_score = "score" in self.samples and "auroc" in metrics
        return replace(scores, auroc=self.auroc) if is_score else scores


def alike(groups: Sequence[Group]) -> list[list[Group]]:
    """The groups in sets that are scored on the same samples, and so may be compared."""
    kinds = dict.fromkeys(group.conditional for group in groups)
    return [[group for group in groups if group.conditional == kind] for kind in kinds]


def on_shared_rows(first: Group, second: Group) -> tuple[Group, Group]:
    """Two signals of the same samples, where both have a value and both questions apply."""
    a, b = (group.ranked.samples["confidence"].is_not_null() for group in (first, second))
    both = a & b
    working = first.conditional or second.conditional

    def shared(group: Group) -> Group:
        # Independent rows are paired one by one.
        rows = group.samples
        rows = rows if "cluster" in rows else rows.with_row_index("cluster")
        return replace(group, samples=rows.filter(both), conditional=working)

    return shared(first), shared(second)


def rate_of(samples: pl.DataFrame, event: str | pl.Expr) -> stats.Rate:
    return stats.rate(samples.select(event).to_series(), samples["cluster"])


def rate_change(
    first: pl.DataFrame, second: pl.DataFrame, column: str, *, shared_only: bool = True
) -> stats.Difference:
    """The paired difference of two rates, as a rule on the tasks that both have."""
    if first.is_empty() or second.is_empty():
        return stats.Difference(None)
    a, b = ((samples[column], samples["cluster"]) for samples in (first, second))
    return stats.rate_difference(a, b, shared_only=shared_only)


def flat(*parts: object, **more: object) -> dict[str, object]:
    """One JSON object from mappings and results. A result gives its `as_json`, or its fields."""
    merged: dict[str, object] = {}
    for part in parts:
        if isinstance(part, Mapping):
            merged |= part
        # An estimate's own leaves out the counts of a rate and the sides of a difference.
        elif hasattr(part, "as_json") and not isinstance(part, stats.Estimate):
            merged |= part.as_json()
        else:
            assert is_dataclass(part)
            merged |= {each.name: getattr(part, each.name) for each in fields(part)}
    return merged | more


def as_json(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return {key: as_json(part) for key, part in flat(value).items()}
