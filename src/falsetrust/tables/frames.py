"""Tables in memory: a Polars or pandas data frame, or a list of dicts."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from falsetrust.errors import InputError, SetupError, how_to_install
from falsetrust.records import digest
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import write_text

if TYPE_CHECKING:
    import polars as pl

Rows = Any
"""A data frame or a list of dicts."""
NAME = Path("The table")
"""What messages call one, where they would name a file."""


def is_rows(data: object) -> bool:
    """As against a path, or a list of paths."""
    if isinstance(data, Sequence) and not isinstance(data, str):
        return not any(isinstance(item, str | os.PathLike) for item in data)
    return hasattr(data, "columns")


def records_of(data: Rows) -> Iterator[dict[str, Any]]:
    """With plain values, and None for every way of saying that one is missing."""
    import polars as pl

    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        data = data.iter_rows(named=True)
    elif hasattr(data, "columns"):
        named = data.reset_index() if any(data.index.names) else data
        if not named.columns.is_unique:
            raise InputError(f"{NAME} has two columns of one name.", "Keep one.")
        data = named.astype(object).where(named.notna(), None).to_dict("records")
    for number, record in enumerate(data, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"{NAME}, row {number} is not a dict.", "Give one dict for each row.")
        yield {str(key): _plain(value) for key, value in record.items()}


def as_file(data: Rows) -> Path:
    """JSON Lines in the cache, named after their content, so that a run can read them again."""
    text = "".join(json.dumps(record, default=str) + "\n" for record in records_of(data))
    if not text:
        raise InputError(f"{NAME} has no rows.")
    file = cache_folder() / "tables" / f"{digest(text)}.jsonl"
    write_text(file, text)
    return file


def to_pandas(table: "pl.DataFrame") -> Any:
    """With types that keep a missing value missing. Polars' own conversion needs PyArrow too."""
    import polars as pl

    try:
        pandas = import_module("pandas")
    except ImportError:
        raise SetupError("pandas is not installed.", how_to_install("pandas")) from None
    types = {pl.Boolean: "boolean", pl.Int64: "Int64", pl.Float64: "float64", pl.String: "string"}
    return pandas.DataFrame(
        {c.name: pandas.Series(c.to_list(), dtype=types.get(type(c.dtype), object)) for c in table}
    )


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's scalars and arrays
    return None if isinstance(value, float) and math.isnan(value) else value
