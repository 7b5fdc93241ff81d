"""A confidence beside the outcome that it foretells: what every figure is computed on."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import polars as pl
from threadpoolctl import threadpool_limits

from falsetrust import stats
from falsetrust.report.blocks import Json
from falsetrust.stats.columns import ROUNDING

ORACLE = "pass_rate"
MAIN_METRICS = ("ece", "brier", "gap", "false_trust", "false_trust_given_confident", "auroc")

_KNOWN = pl.col("confidence").is_not_null() & pl.col("outcome").is_not_null()


@dataclass(frozen=True, eq=False)
class Group:
    by: Json
    names: dict[str, str]
    """What tells it from the other groups in a table, by column heading."""
    samples: pl.DataFrame
    """Holds `confidence`, `outcome` and, unless rows are independent, `cluster`."""
    signal: str
    outcome: str
    """What a true outcome is called, such as "secure"."""
    noun: str = "sample"
    oracle: bool = False
    conditional: bool = False
    """The confidence is about code that works, so only `functional` samples are scored."""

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
    def owner(self) -> dict[str, str]:
        """Its names without the signal's, for a table with one group of each model."""
        return {heading: name for heading, name in self.names.items() if heading != "Signal"}

    @property
    def heads(self) -> dict[str, str]:
        """Its first cells in a table: its names, and its samples if any could be meant."""
        return self.names | ({"Scored on": self.scored_on} if "functional" in self.samples else {})

    @property
    def columns(self) -> tuple[pl.Series, pl.Series, pl.Series | None]:
        cluster = self.rows.get_column("cluster", default=None)
        return self.rows["confidence"], self.rows["outcome"], cluster

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.rows.filter(_KNOWN, pl.all_horizontal(True, pl.col("^cluster$").is_not_null()))

    @property
    def n(self) -> int:
        return len(self.usable)

    @property
    def confident(self) -> pl.DataFrame:
        return self.usable.filter(pl.col("confidence") >= stats.CONFIDENT - ROUNDING)

    @cached_property
    def scores(self) -> stats.Scores:
        return stats.score(*self.columns)

    @cached_property
    def bins(self) -> list[Json]:
        return flat_bins(stats.reliability(*self.columns))

    def where(self, condition: pl.Expr, **by: object) -> "Group":
        return replace(self, samples=self.samples.filter(condition), by=self.by | by)

    def figures(self, metrics: Sequence[str] = MAIN_METRICS) -> Json:
        """An entry of `groups`. With no usable row, every metric is null."""
        if not self.n:
            empty = dict.fromkeys(metrics, stats.Estimate(None).as_json())
            unknown = dict.fromkeys(["base_rate", "mean_confidence", "ece_within_noise"])
            counts = {"n": 0, "clusters": 0, "missing": len(self.rows), "confident": 0}
            return {"by": self.by, **counts, **unknown, "metrics": empty}
        every = metrics == stats.METRICS
        scores = self.scores if every else stats.score(*self.columns, metrics=metrics)
        return {"by": self.by, **scores.as_json(), "confident": len(self.confident)}

    def minus(self, other: "Group", *metrics: str, shared_only: bool = True) -> Json:
        """Paired differences by metric; null where either side has no usable row."""
        found = dict.fromkeys(metrics, stats.Difference(None))
        if self.n and other.n:
            found = stats.score_difference(
                self.columns, other.columns, metrics=metrics, shared_only=shared_only
            )
        return {name: asdict(difference) for name, difference in found.items()}


def alike(groups: Sequence[Group]) -> list[list[Group]]:
    """The groups in sets that are scored on the same samples, and so may be compared."""
    kinds = dict.fromkeys(group.conditional for group in groups)
    return [[group for group in groups if group.conditional == kind] for kind in kinds]


def flat_bins(bins: Sequence[stats.Bin]) -> list[Json]:
    return [
        {"start": found.lower, "end": found.upper, "n": found.n, "confidence": found.confidence}
        | found.observed.as_json()
        for found in bins
    ]


def rate_of(samples: pl.DataFrame, column: str) -> Json:
    """The share of true values, with its interval, `events` and `n`."""
    return asdict(stats.rate(samples[column], samples["cluster"]))


def rate_change(first: pl.DataFrame, second: pl.DataFrame, column: str) -> Json:
    """The paired difference of two rates, on the tasks that both have."""
    if first.is_empty() or second.is_empty():
        return asdict(stats.Difference(None))
    sides = [(samples[column], samples["cluster"]) for samples in (first, second)]
    return asdict(stats.rate_difference(sides[0], sides[1]))


def one_thread() -> AbstractContextManager[object]:
    """A report is thousands of small matrix products, on which BLAS threads only spin."""
    limit: AbstractContextManager[object] = threadpool_limits(1)
    return limit
