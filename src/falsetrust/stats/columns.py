"""Users' columns as checked arrays. None, NaN and pandas' NA are missing."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from falsetrust.errors import InputError

Column: TypeAlias = Any  # A list, a NumPy array, or a pandas or Polars column.
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# 0.7 as a 32-bit float, or as 0.8 - 0.1, is still 0.7 when it meets a bin's edge.
ROUNDING = 1e-7
_MANY_ROWS = 1000


@dataclass(frozen=True)
class Observations:
    """Complete rows. `task` indexes `names`, which is sorted, so row order never matters."""

    confidence: Floats
    outcome: Floats
    task: Ints
    names: pl.Series
    missing: int

    @property
    def tasks(self) -> int:
        return len(self.names)


def observe(confidence: Column, outcome: Column, cluster: Column = None) -> Observations:
    """Check the columns and drop incomplete rows. With no cluster, each row is its own task."""
    p, y = probabilities(confidence), outcomes(outcome)
    same_length(confidence=p, outcome=y)
    complete = ~(np.isnan(p) | np.isnan(y))
    if cluster is not None:
        labels = _labels(cluster)
        same_length(confidence=p, cluster=labels)
        if labels.has_nulls():
            complete &= labels.is_not_null().to_numpy()
    if not complete.any():
        raise InputError(
            f"There are no usable rows: {len(p):,} given, and none is complete.",
            "A row needs a confidence, an outcome and, if tasks are given, a task.",
        )
    if missing := len(p) - int(np.count_nonzero(complete)):
        p, y = p[complete], y[complete]
    if cluster is None:
        order, rows = np.lexsort((y, p)), np.arange(len(p))
        return Observations(p[order], y[order], rows, pl.Series(rows), missing)
    return Observations(
        p, y, *_number_tasks(labels.filter(complete) if missing else labels), missing
    )


def observe_events(event: Column, cluster: Column = None) -> Observations:
    """`observe` for a column that has no confidence beside it."""
    y = outcomes(event)
    return observe(np.zeros(len(y)), y, cluster)


def _number_tasks(labels: pl.Series) -> tuple[Ints, pl.Series]:
    """Each row's place among the sorted names, and those names."""
    # A task's rows mostly come together, so of many only the first of each run is looked up.
    lengths, firsts = (None, labels) if len(labels) < _MANY_ROWS else labels.rle().struct.unnest()
    texts = _as_text(firsts).to_list()
    place = {name: at for at, name in enumerate(sorted(set(texts)))}
    places = np.fromiter(map(place.get, texts), np.int64, len(texts))
    return places if lengths is None else np.repeat(places, lengths.to_numpy()), pl.Series(
        list(place)
    )


def numbers(column: Column, name: str) -> Floats:
    try:
        if isinstance(column, pl.Series):
            column = column.to_numpy()
        elif hasattr(column, "isna"):
            column = column.to_numpy(dtype=float, na_value=np.nan)
        values = np.asarray(column, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`{name}` is not a column of numbers: {error}.", "Give None for a missing value."
        ) from None
    _one_dimension(values, name)
    return values


def probabilities(column: Column, name: str = "confidence") -> Floats:
    values = numbers(column, name)
    outside = (values < -ROUNDING) | (values > 1 + ROUNDING)
    _refuse(values, outside, name, "It must lie from 0 to 1: divide percentages by 100.")
    return np.clip(values, 0, 1)


def outcomes(column: Column, name: str = "outcome") -> Floats:
    values = numbers(column, name)
    other = (values != 0) & (values != 1) & ~np.isnan(values)
    _refuse(values, other, name, "It must be true, false, 1 or 0.")
    return values


def task_labels(cluster: Column) -> pl.Series:
    """Task names as text, so that 7 names the same task in any library's column."""
    return _as_text(_labels(cluster))


def _as_text(labels: pl.Series) -> pl.Series:
    text = labels.cast(pl.String)
    return text.str.strip_suffix(".0") if labels.dtype.is_float() else text


def _labels(cluster: Column) -> pl.Series:
    if isinstance(cluster, pl.Series):
        labels = cluster
    elif hasattr(cluster, "isna"):
        labels = _series(cluster.to_numpy(dtype=object, na_value=None).tolist())
    elif isinstance(cluster, np.ndarray):
        _one_dimension(cluster, "cluster")
        labels = pl.Series(cluster) if cluster.dtype.kind in "iuf" else _series(cluster.tolist())
    elif isinstance(cluster, list | tuple | range):
        labels = _series(list(cluster))
    else:
        raise InputError("`cluster` is not a column.", "Give one task name for each row.")
    if labels.dtype.is_nested() or labels.dtype == pl.Object:
        return pl.Series([None if name is None else str(name) for name in labels.to_list()])
    return labels.fill_nan(None) if labels.dtype.is_float() else labels


def same_length(**columns: Column) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        sizes = " and ".join(f"`{name}` has {len(rows):,}" for name, rows in columns.items())
        raise InputError(f"The columns differ in length: {sizes}.", "Give one value for each row.")


def check_share(value: float, name: str) -> None:
    if not 0 < value < 1:
        raise InputError(f"`{name}` is {value}.", "It must lie strictly between 0 and 1.")


def _series(names: list[Any]) -> pl.Series:
    kinds = set(map(type, names)) - {type(None)}
    if kinds not in ({str}, {float}):
        names = [None if name is None or name != name else str(name) for name in names]
    return pl.Series(names)


def _one_dimension(values: NDArray[Any], name: str) -> None:
    if values.ndim != 1:
        raise InputError(f"`{name}` has shape {values.shape}.", "Give one value for each row.")


def _refuse(values: Floats, wrong: Bools, name: str, fix: str) -> None:
    if wrong.any():
        index = int(wrong.argmax())
        raise InputError(f"`{name}` is {values[index]:g} at index {index}.", fix)
