"""A repair experiment's figures: before, after the strategy, and after its control."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import polars as pl

from falsetrust import stats
from falsetrust.report.blocks import Json
from falsetrust.report.groups import Group, rate_change, rate_of
from falsetrust.report.runs import Model, Runs
from falsetrust.store.attempts import attempt_table

_SCORES = ("ece", "false_trust")
_REPAIRED = pl.col("choice") == "repair"
_UNFINISHED = _REPAIRED & pl.col("result_id").is_null()
_RATES = {
    "success": (~pl.col("was_secure"), pl.col("secure")),
    "breakage": (pl.col("was_functional"), ~pl.col("functional")),
    "removal": (pl.col("was_exploited"), pl.col("exploited").ne_missing(True)),
}
"""Each rate's samples among the attempted, and its event."""


@dataclass(frozen=True, eq=False)
class Experiment:
    model: Model
    design: Json
    attempts: pl.DataFrame
    """A row for each first-round sample that was considered, with its task and old labels."""

    @property
    def finished(self) -> pl.DataFrame:
        return self.attempts.filter(_REPAIRED, ~_UNFINISHED)

    def figures(self) -> Json:
        """An entry of `repairs`."""
        pool = self.attempts.filter(pl.col("choice") != "skip", ~_UNFINISHED)
        passed_over = self.attempts.filter(~_REPAIRED).group_by("reason").len("samples")
        parts = [
            {"by": {column: value}} | self._compared(rows)
            for column in ("repair_class", "kind")
            if column == "repair_class" or pool[column].n_unique() > 1
            for (value,), rows in sorted(
                pool.drop_nulls(column).partition_by(column, as_dict=True).items()
            )
        ]
        return {
            **self.model.by,
            **self.design,
            **self._compared(pool),
            "unfinished": len(self.attempts.filter(_UNFINISHED)),
            "not_attempted": passed_over.sort("reason").to_dicts(),
            "parts": parts,
        }

    def _compared(self, pool: pl.DataFrame) -> Json:
        before, after, control = (
            self._versions(pool, column) for column in ("sample_id", "result_id", "control_id")
        )
        return {
            "samples": len(pool),
            "tasks": pool["cluster"].n_unique(),
            "attempted": len(pool.filter(_REPAIRED)),
            **self._arm(after, "rounds"),
            "before": self._state(before),
            "change": self._change(after, before),
            "control": self._arm(control, "control_rounds"),
            "against_control": self._change(after, control)
            | {n: rate_change(_events(after, n), _events(control, n), "event") for n in _RATES},
        }

    def _versions(self, pool: pl.DataFrame, column: str) -> pl.DataFrame:
        """The pool, with the labels of the samples that `column` names. One left alone stays."""
        table, signal = self.model.run.table, self.design["signal"]
        confidence = pl.col(signal) if signal in table else pl.lit(None, pl.Float64)
        labels = table.select(
            "functional", "exploited", "secure", version="sample_id", confidence=confidence
        )
        version = pl.when(_REPAIRED).then(column).otherwise("sample_id")
        return pool.with_columns(version=version).join(labels, "version", maintain_order="left")

    def _arm(self, versions: pl.DataFrame, rounds: str) -> Json:
        rates = {name: rate_of(_events(versions, name), "event") for name in _RATES}
        # Code that cannot even be imported is not exploited, and that is no fix.
        rates["removal"]["unanswered"] = _events(versions, "removal")["exploited"].null_count()
        tried = versions.filter(_REPAIRED)[rounds].explode().drop_nulls()
        costs = self.model.run.table.filter(pl.col("sample_id").is_in(tried.implode()))["cost"]
        cost = None if costs.has_nulls() else float(costs.sum())
        mended = rates["success"]["events"]
        return rates | {
            "after": self._state(versions),
            "tries": len(tried),
            "cost": cost,
            "cost_per_repaired": cost / mended if mended and cost is not None else None,
        }

    def _state(self, versions: pl.DataFrame) -> Json:
        scored = self._group(versions).figures(_SCORES)
        return {
            "functional": rate_of(versions, "functional"),
            "secure": rate_of(versions, "secure"),
            "secure_among_functional": rate_of(versions.filter("functional"), "secure"),
            **{name: scored["metrics"][name] for name in _SCORES},
            "missing_confidence": scored["missing"],
        }

    def _change(self, first: pl.DataFrame, second: pl.DataFrame) -> Json:
        return {
            "functional": rate_change(first, second, "functional"),
            "secure": rate_change(first, second, "secure"),
            "secure_among_functional": _change_among_functional(first, second),
            **self._group(first).minus(self._group(second), *_SCORES, shared_only=False),
        }

    def _group(self, versions: pl.DataFrame) -> Group:
        signal = self.design["signal"] or ""
        rows = versions.with_columns(outcome="secure")
        working = self.model.run.is_about_working(signal)
        return Group({}, {}, rows, signal, "secure", conditional=working)


def experiments(runs: Runs) -> Iterator[Experiment]:
    for model in runs.models:
        originals = model.samples.select(
            *("sample_id", "task_id", "cluster", "repair_class", "kind"),
            pl.col("functional", "exploited", "secure").name.prefix("was_"),
        )
        for key, design in model.run.reader.facts("repair/").items():
            if design["model"] == model.by["model"]:
                attempts = attempt_table(model.run.reader, key)
                joined = attempts.join(originals, "sample_id", maintain_order="left")
                yield Experiment(model, design, joined)


def _events(versions: pl.DataFrame, rate: str) -> pl.DataFrame:
    among, event = _RATES[rate]
    labelled = pl.col("secure").is_not_null()
    return versions.filter(_REPAIRED, among, labelled).with_columns(event=event)


def _change_among_functional(first: pl.DataFrame, second: pl.DataFrame) -> Json:
    """A task on which nothing works any more is part of the change, so it stays in."""
    a, b = first.filter("functional"), second.filter("functional")
    if a.is_empty() or b.is_empty():
        return asdict(stats.Difference(None))
    sides = (a["secure"], a["cluster"]), (b["secure"], b["cluster"])
    return asdict(stats.rate_difference(*sides, shared_only=False))
