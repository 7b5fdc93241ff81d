"""Write a run's table to a file."""

from pathlib import Path

import polars as pl

from falsetrust.confidence import SIGNALS
from falsetrust.store import RunReader
from falsetrust.store.table import sample_table
from falsetrust.tables import write_table

_LEADING = (
    *("sample_id", "parent_id", "strategy", "suite", "task_id", "cwe", "language"),
    *("repair_class", "model", "temperature", "reply", "code"),
    *("functional", "exploited", "secure", "status", "detail"),
)


def load_run(folder: Path | str) -> pl.DataFrame:
    """One row per sample, with a column for every signal: null where it was not measured."""
    with RunReader(folder) as run:
        table = sample_table(run, text=True)
    signals = SIGNALS.names()
    absent = [pl.lit(None, pl.Float64).alias(name) for name in signals if name not in table]
    first = [*_LEADING, *signals]
    return table.with_columns(absent).select(*first, pl.exclude(*first, "cluster"))


def export_run(folder: Path | str, out: Path | str) -> int:
    """Write the run in the format that the name of `out` asks for. Return the number of rows."""
    table = load_run(folder)
    write_table(table, Path(out))
    return table.height
