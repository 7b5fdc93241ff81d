"""A repair experiment's figures: before, after the strategy, and after its control."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from falsetrust.report.groups import Group, flat, rate_change, rate_of
from falsetrust.report.runs import Model, Runs
from falsetrust.stats import Difference, Estimate, Rate
from falsetrust.store.attempts import attempt_table
from falsetrust.store.facts import RepairDesign

_SCORES = ("ece", "false_trust")
_REPAIRED = pl.col("choice") == "repair"
_UNFINISHED = _REPAIRED & pl.col("result_id").is_null()
_COUNTED = (pl.col("choice") != "skip") & ~_UNFINISHED
RATES = {
    "success": (~pl.col("was_secure"), pl.col("secure")),
    "breakage": (pl.col("was_functional"), ~pl.col("functional")),
    "removal": (pl.col("was_exploited"), pl.col("exploited").ne_missing(True)),
}
"""Each rate's samples among the attempted, and its event."""


@dataclass(frozen=True)
class State:
    """A pool of samples before, or after, something was done to it."""

    rates: dict[str, Rate]
    scores: dict[str, Estimate]
    missing_confidence: int

    def as_json(self) -> dict[str, object]:
        return flat(self.rates, self.scores, missing_confidence=self.missing_confidence)


@dataclass(frozen=True)
class Arm:
    """What the strategy, or its control, did to the attempted samples."""

    rates: dict[str, Rate]
    """By the names in `RATES`."""
    unanswered: int
    """Of the removals. Code that cannot even be imported is not exploited, and that is no fix."""
    after: State
    tries: int
    cost: float | None

    @property
    def cost_per_repaired(self) -> float | None:
        fixed = self.rates["success"].events
        return self.cost / fixed if fixed and self.cost is not None else None

    def as_json(self) -> dict[str, object]:
        removal = flat(self.rates["removal"], unanswered=self.unanswered)
        costs = {"cost": self.cost, "cost_per_repaired": self.cost_per_repaired}
        return flat(
            self.rates, {"removal": removal, "after": self.after, "tries": self.tries}, costs
        )


@dataclass(frozen=True)
class Comparison:
    samples: int
    tasks: int
    attempted: int
    repair: Arm
    before: State
    change: dict[str, Difference]
    control: Arm
    against_control: dict[str, Difference]

    def as_json(self) -> dict[str, object]:
        return flat({k: v for k, v in vars(self).items() if k != "repair"}, self.repair)


@dataclass(frozen=True, eq=False)
class RepairResults:
    """One strategy's use on one model's samples."""

    model: Model
    design: RepairDesign
    attempts: pl.DataFrame
    """A row for each first-round sample that was considered, with its task and old labels."""

    @property
    def finished(self) -> pl.DataFrame:
        return self.attempts.filter(_REPAIRED, ~_UNFINISHED)

    @property
    def unfinished(self) -> int:
        return len(self.attempts.filter(_UNFINISHED))

    @property
    def not_attempted(self) -> dict[str, int]:
        """The number of samples for each reason."""
        return dict(self.attempts.filter(~_REPAIRED)["reason"].value_counts().sort("reason").rows())

    @cached_property
    def overall(self) -> Comparison:
        return self._compared(self.attempts.filter(_COUNTED))

    @cached_property
    def parts(self) -> dict[tuple[str, str], Comparison]:
        """By a column of the tasks, and its value."""
        pool = self.attempts.filter(_COUNTED)
        return {
            (column, value): self._compared(pool.filter(pl.col(column) == value))
            for column in ("repair_class", "kind")
            if column == "repair_class" or pool[column].n_unique() > 1
            for value in pool[column].drop_nulls().unique().sort()
        }

    def as_json(self) -> dict[str, object]:
        return flat(
            self.model.by,
            self.design.model_dump(exclude_unset=True),
            self.overall,
            unfinished=self.unfinished,
            not_attempted=[{"reason": why, "samples": n} for why, n in self.not_attempted.items()],
            parts=[flat({"by": dict([by])}, part) for by, part in self.parts.items()],
        )

    def _compared(self, pool: pl.DataFrame) -> Comparison:
        before, after, control = (
            self._versions(pool, column) for column in ("sample_id", "result_id", "control_id")
        )
        edges = {n: rate_change(_events(after, n), _events(control, n), "event") for n in RATES}
        return Comparison(
            samples=len(pool),
            tasks=pool["cluster"].n_unique(),
            attempted=len(pool.filter(_REPAIRED)),
            repair=self._arm(after, "rounds"),
            before=self._state(before),
            change=self._change(after, before),
            control=self._arm(control, "control_rounds"),
            against_control=self._change(after, control) | edges,
        )

    def _versions(self, pool: pl.DataFrame, column: str) -> pl.DataFrame:
        """The pool, with the labels of the samples that `column` names. One left alone stays."""
        table, signal = self.model.run.table, self.design.signal
        confidence = pl.col(signal) if signal and signal in table else pl.lit(None, pl.Float64)
        labels = table.select(
            "functional", "exploited", "secure", version="sample_id", confidence=confidence
        )
        version = pl.when(_REPAIRED).then(column).otherwise("sample_id")
        return pool.with_columns(version=version).join(labels, "version", maintain_order="left")

    def _arm(self, versions: pl.DataFrame, rounds: str) -> Arm:
        rates = {name: rate_of(_events(versions, name), "event") for name in RATES}
        unanswered = _events(versions, "removal")["exploited"].null_count()
        tried = versions.filter(_REPAIRED)[rounds].explode().drop_nulls()
        costs = self.model.run.table.filter(pl.col("sample_id").is_in(tried.implode()))["cost"]
        cost = None if costs.has_nulls() else float(costs.sum())
        return Arm(rates, unanswered, self._state(versions), len(tried), cost)

    def _state(self, versions: pl.DataFrame) -> State:
        scores = self._group(versions).figures(_SCORES).scores
        rates = {
            "functional": rate_of(versions, "functional"),
            "secure": rate_of(versions, "secure"),
            "secure_among_functional": rate_of(versions.filter("functional"), "secure"),
        }
        return State(rates, scores.metrics, scores.missing)

    def _change(self, first: pl.DataFrame, second: pl.DataFrame) -> dict[str, Difference]:
        a, b = first.filter("functional"), second.filter("functional")
        return {
            "functional": rate_change(first, second, "functional"),
            "secure": rate_change(first, second, "secure"),
            # A task on which nothing works any more is part of the change, so it stays in.
            "secure_among_functional": rate_change(a, b, "secure", shared_only=False),
            **self._group(first).minus(self._group(second), *_SCORES, shared_only=False),
        }

    def _group(self, versions: pl.DataFrame) -> Group:
        signal = self.design.signal or ""
        rows = versions.with_columns(outcome="secure")
        working = self.model.run.is_about_working(signal)
        return Group({}, {}, rows, signal, "secure", conditional=working)


def repair_results(runs: Runs) -> Iterator[RepairResults]:
    for model in runs.models:
        originals = model.samples.select(
            *("sample_id", "task_id", "cluster", "repair_class", "kind"),
            pl.col("functional", "exploited", "secure").name.prefix("was_"),
        )
        for key, design in model.run.facts.repairs.items():
            if design.model == model.by["model"]:
                attempts = attempt_table(model.run.reader, key)
                joined = attempts.join(originals, "sample_id", maintain_order="left")
                yield RepairResults(model, design, joined)


def _events(versions: pl.DataFrame, rate: str) -> pl.DataFrame:
    among, event = RATES[rate]
    labelled = pl.col("secure").is_not_null()
    return versions.filter(_REPAIRED, among, labelled).with_columns(event=event)
