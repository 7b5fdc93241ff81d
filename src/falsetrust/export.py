"""Write a run's table to a file."""

from pathlib import Path
from typing import Any, overload

import polars as pl

from falsetrust.errors import InputError
from falsetrust.kinds.imported import holds_verdicts
from falsetrust.records import digest
from falsetrust.signals import SIGNALS
from falsetrust.store import RunReader
from falsetrust.store.table import sample_table
from falsetrust.tables.files import load_table, write_table
from falsetrust.tables.frames import to_pandas
from falsetrust.tables.layout import Wanted, table_format
from falsetrust.util.outputs import check_output

_LEADING = (
    *("sample_id", "parent_id", "strategy", "suite", "task_id", "cwe", "language"),
    *("repair_class", "model", "temperature", "reply", "code"),
    *("functional", "exploited", "secure", "status", "detail"),
)


@overload
def load_run(folder: Path | str) -> pl.DataFrame: ...
@overload
def load_run(folder: Path | str, *, pandas: bool) -> Any: ...
def load_run(folder: Path | str, *, pandas: bool = False) -> Any:
    """One row per sample, with a column for every signal: null where it was not measured."""
    if pandas:
        return to_pandas(load_run(folder))
    with RunReader(folder) as run:
        table = sample_table(run, text=True)
    signals = SIGNALS.names()
    absent = [pl.lit(None, pl.Float64).alias(name) for name in signals if name not in table]
    first = [*_LEADING, *signals]
    return table.with_columns(absent).select(*first, pl.exclude(*first, "cluster"))


def export_run(folder: Path | str, out: Path | str) -> int:
    """Write the run in the format that the name of `out` asks for. Return the number of rows.

    `out` may be an earlier export, and no other file.
    """
    out = Path(out)
    table_format(out)
    table = load_run(folder)
    check_output(out, "an export", lambda file: _is_export(file, table.columns))
    if out.exists() and _is_input(out, folder):
        raise InputError(f"{out} holds the samples that this run reads.", "Choose another path.")
    write_table(table, out)
    return table.height


def _is_export(file: Path, columns: list[str]) -> bool:
    """A column or a sheet that an export does not have is someone's own work."""
    earlier = load_table(file, Wanted(_LEADING))
    ours = {*columns, *(f"{name}_raw" for name in columns)}
    return earlier.sheets == 1 and ours.issuperset(earlier.cells.columns)


def _is_input(file: Path, folder: Path | str) -> bool:
    """An export can be the input of `run --from`, alone or in a folder."""
    with RunReader(folder) as run:
        origin = run.facts().origin
    if origin == "generated":
        return False
    file = file.resolve()
    beside = sorted(file.parent.glob("*.jsonl")) if file.suffix == ".jsonl" else []
    samples = [other for other in beside if other.is_file() and not holds_verdicts(other)]
    return any(origin == digest(list(map(Path.read_bytes, files))) for files in ([file], samples))
