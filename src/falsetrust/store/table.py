"""A run as one table: the only view of it that statistics, reports and gates have."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl

from falsetrust.errors import InputError
from falsetrust.records import UNLABELLED, Missing
from falsetrust.store.reader import RunReader

_SAMPLES: dict[str, type[pl.DataType]] = {
    "sample_id": pl.String,
    "parent_id": pl.String,
    "strategy": pl.String,
    "suite": pl.String,
    "task_id": pl.String,
    "cwe": pl.Int64,
    "language": pl.String,
    "repair_class": pl.String,
    "model": pl.String,
    "temperature": pl.Float64,
    "reply": pl.String,
    "code": pl.String,
    "functional": pl.Boolean,
    "exploited": pl.Boolean,
    "status": pl.String,
    "detail": pl.String,
    "finish": pl.String,
    "cohort": pl.String,
    "kind": pl.String,
    "sound": pl.Boolean,
    "credible": pl.Boolean,
    "family": pl.String,
    "isolated": pl.Boolean,
    "weaknesses": pl.String,
    "claims_secure": pl.Boolean,
    "limit_reached": pl.String,
}
_TEXT = ("reply", "code", "detail")


def sample_table(run: RunReader, *, text: bool = False) -> pl.DataFrame:
    """One row per sample, in a fixed order; `text` adds `reply`, `code` and `detail`.

    A sample that is not verified yet has a null `status`. Each signal that the run measured
    has a column, and `NAME_raw` beside it where it keeps an unscaled figure. `cluster` names
    the family across suites, and `cost` is the dollars paid for the sample and its signals.
    """
    schema = {name: kind for name, kind in _SAMPLES.items() if text or name not in _TEXT}
    table = _frame(
        run,
        schema | {"turns": pl.Int64, "cost": pl.Float64},
        f"""SELECT {", ".join(schema)}, json_array_length(steps),
                   (SELECT sum(cost) FROM calls WHERE calls.sample_id = samples.sample_id)
            FROM samples JOIN tasks USING (suite, task_id) LEFT JOIN verdicts USING (sample_id)
            ORDER BY suite, task_id, model, temperature, sample_id""",
    )
    secure = pl.col("functional") & pl.col("exploited").eq_missing(False)
    table = table.with_columns(
        secure=pl.when(~pl.col("status").is_in(UNLABELLED)).then(secure),
        weaknesses=pl.col("weaknesses").str.extract_all(r"\d+").cast(pl.List(pl.Int64)),
        cluster=pl.concat_str("suite", "family", separator="/"),
    )
    for signal in measured_signals(run):
        table = table.join(_readings(run, signal), "sample_id", "left", maintain_order="left")
    return table.with_columns(pass_rate=pl.col("secure").mean().over("cohort"))


def measured_signals(run: RunReader) -> list[str]:
    """The signals with a stored reading. The `pass_rate` oracle is computed, so never here."""
    return [name for (name,) in run.query("SELECT DISTINCT signal FROM readings ORDER BY 1")]


@dataclass(frozen=True)
class SignalCost:
    """Means for one sample. None where it is not known."""

    seconds: float | None
    dollars: float | None
    calls: float | None


def signal_costs(run: RunReader) -> dict[str, SignalCost]:
    """What each signal would cost alone. One that reads other signals includes theirs."""
    rows = run.query(
        "SELECT signal, avg(seconds), avg(dollars), avg(calls) FROM readings GROUP BY signal"
    )
    own = {signal: cost for signal, *cost in rows}
    costs = {}
    for signal, cost in own.items():
        fits = map(json.loads, run.fits(signal)[:1])
        inputs = [own[name] for fit in fits for name in fit["parameters"].get("inputs", ())]
        parts = zip(cost, *inputs, strict=True)
        costs[signal] = SignalCost(*(None if None in part else sum(part) for part in parts))
    return costs


def is_column(name: str) -> bool:
    """Whether a sample table has a use for the name, so that no signal can have it."""
    made = ("secure", "cluster", "cost", "pass_rate", "product", "task", "fitting")
    return name in (*_SAMPLES, *made) or name.endswith("_raw")


def missing_reasons(run: RunReader) -> pl.DataFrame:
    """Each missing reading's `sample_id`, `signal`, `reason` in words and `cause`, a `Missing`."""
    return _frame(
        run,
        dict.fromkeys(["sample_id", "signal", "reason", "cause"], pl.String),
        "SELECT sample_id, signal, note, coalesce(missing, ?) FROM readings WHERE value IS NULL",
        Missing.UNREADABLE,
    )


def counted(samples: pl.DataFrame, keep_unsound: bool) -> pl.DataFrame:
    """The rows of a sample table that figures may rest on."""
    return samples.filter(pl.col("secure").is_not_null(), pl.col("sound") | keep_unsound)


def task_records(run: RunReader) -> list[dict[str, object]]:
    """Every task that the run selected, those that the audit left out too, with its problems."""
    return [
        dict(row) | {"sound": bool(row["sound"]), "problems": json.loads(row["problems"])}
        for row in run.query("SELECT * FROM tasks ORDER BY suite, task_id")
    ]


def verifiers(run: RunReader) -> list[dict[str, Any]]:
    """What made the verdicts, with the number of `samples`. Format 1 did not record it."""
    rows = run.query(
        """SELECT json_remove(record, '$.task') AS maker, count(*) FROM verdicts
           LEFT JOIN provenance ON key = verdicts.provenance GROUP BY maker ORDER BY maker"""
    )
    unknown = dict.fromkeys(["verifier", "version", "sandbox", "runtime"])
    return [unknown | json.loads(maker or "{}") | {"samples": count} for maker, count in rows]


def _readings(run: RunReader, signal: str) -> pl.DataFrame:
    raw = f"{signal}_raw"
    schema = {"sample_id": pl.String, signal: pl.Float64, raw: pl.Float64}
    sql = "SELECT sample_id, value, raw FROM readings WHERE signal = ?"
    readings = _frame(run, schema, sql, signal)
    return readings if readings[raw].count() else readings.drop(raw)


def _frame(
    run: RunReader, schema: Mapping[str, type[pl.DataType]], sql: str, *values: object
) -> pl.DataFrame:
    blocks = chain([[]], run.blocks(sql, values))
    return pl.concat((pl.DataFrame(rows, schema, orient="row") for rows in blocks), rechunk=True)


_LEAST_SHARE = 0.9
"""A few samples may be out of reach for good, as where a prompt is too long for the model."""


def require_finished(run: RunReader) -> None:
    """For whatever is fitted on a run, and would be frozen on the tasks that came first."""
    facts = run.facts()
    planned = facts.planned
    ((verified,),) = run.query(
        "SELECT count(*) FROM samples JOIN verdicts USING (sample_id) WHERE parent_id IS NULL"
    )
    stopped = verified < planned if facts.stopped_early is None else facts.stopped_early
    if stopped or verified < _LEAST_SHARE * planned:
        raise InputError(
            f"{run.folder} is not finished: it has {verified:,} verified samples of the "
            f"{planned:,} that were planned, and some may lack a confidence.",
            f"Finish the run first, with `falsetrust run --out {run.folder}`.",
        )
