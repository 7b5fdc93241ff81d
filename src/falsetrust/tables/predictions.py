"""Anyone's table of confidences and outcomes, read as its author meant it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.files import load_table
from falsetrust.tables.layout import LoadedTable, Wanted
from falsetrust.util.text import Spellings

# How R, NumPy, SQL and Excel write an empty cell.
_EMPTY = ["", "na", "nan", "null", "n/a", "#n/a"]
# Excel saves booleans in the user's language.
_TRUE = ["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"]
_FALSE = ["false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"]
# Inspect's scores: correct and incorrect. Its N, no answer, is false as well.
_SCORES = {"c": "true", "correct": "true", "i": "false", "incorrect": "false"}
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Predictions:
    """Columns of equal length: confidence from 0 to 1, outcome as booleans, null if missing."""

    confidence: pl.Series
    outcome: pl.Series
    cluster: pl.Series | None
    by: pl.DataFrame
    more: pl.DataFrame
    """Further confidences."""
    optional: pl.DataFrame
    """The optional columns that the file has: booleans where every cell is one, or else text."""

    def groups(self) -> Iterator[tuple[dict[str, Any], "Predictions"]]:
        """The rows of each combination of the `by` columns, in order; with none, all rows."""
        if not self.by.width:
            yield {}, self
            return
        keys = [f"key{at}" for at in range(self.by.width)]
        table = self.by.rename(dict(zip(self.by.columns, keys, strict=True))).with_row_index()
        for *key, rows in table.group_by(keys).agg("index").sort(keys, nulls_last=True).iter_rows():
            at = pl.Series(rows)
            cluster = None if self.cluster is None else self.cluster[at]
            frames = (own[at] if own.width else own for own in (self.by, self.more, self.optional))
            part = Predictions(self.confidence[at], self.outcome[at], cluster, *frames)
            yield dict(zip(self.by.columns, key, strict=True)), part


def read_predictions(
    path: Path | str,
    confidence: str,
    outcome: str,
    cluster: str | None = None,
    by: Sequence[str] = (),
    scale: float | None = None,
    *,
    more: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> Predictions:
    """Read the named columns. `scale` is the bare number that stands for certainty."""
    if scale is not None and not 0 < scale < math.inf:
        raise InputError(f"--scale is {scale:g}.", "Give the top of the scale, such as 100.")
    names = [confidence, *more, outcome, *([cluster] if cluster else []), *by]
    table = load_table(path, Wanted(names, optional, only=True))
    for name in names:
        if not _is_plain(table.cells[name]):
            raise InputError(f"{table.path}: column {name!r} is not plain values.", "Name another.")
    return Predictions(
        _confidences(table, confidence, scale),
        _outcomes(table, outcome),
        cluster_names(table.cells[cluster]) if cluster else None,
        pl.DataFrame(_group_keys(table.cells[name]) for name in dict.fromkeys(by)),
        pl.DataFrame(_confidences(table, name, scale) for name in dict.fromkeys(more)),
        pl.DataFrame(
            _flags_or_text(column)
            for column in table.cells
            if column.name in optional and _is_plain(column)
        ),
    )


def _is_plain(column: pl.Series) -> bool:
    return not column.dtype.is_nested() and column.dtype != pl.Binary


def _confidences(table: LoadedTable, name: str, scale: float | None) -> pl.Series:
    text = words(table.cells[name])
    percent = text.str.ends_with("%").fill_null(False)
    number = _numbers(text.str.strip_suffix("%").str.strip_chars())
    unreadable = text.is_not_null() & ~number.is_finite().fill_null(False)
    fix = "Write it as 0.85 or 85%, or leave it empty."
    refuse(table, name, unreadable, "is not a confidence", fix)
    if scale is None:
        fix = "Give the top of the scale: --scale 100 for percentages, --scale 10 for marks."
        refuse(table, name, ~percent & (number > 1 + _ROUNDING), "is above 1", fix)
    elif scale >= 1000:
        grouped = text.str.contains(r"^[1-9]\d{0,2},\d{3}$")
        refuse(table, name, grouped, "is ambiguous", "Write it without the comma.")
    if scale is not None and scale >= 10:
        bare = number.filter(~percent)
        if (bare <= 1).all() and ((bare > 0) & (bare < 1)).any():
            raise InputError(
                f"{table.path}: column {name!r} already lies from 0 to 1.",
                "Leave out --scale. A spreadsheet keeps a cell that shows 85% as 0.85.",
            )
        if (bare > 1).any() and (percent.any() or not _reaches_below_1(bare, scale)):
            fault = "could be out of 1: it already lies from 0 to 1, unlike the larger numbers"
            fix = "Put the column on one scale, or write the cell as a percentage, such as 0.7%."
            refuse(table, name, ~percent & (number > 0) & (number < 1), fault, fix)
    share = pl.Series(name, number.to_numpy() / np.where(percent, 100, scale or 1)).fill_nan(None)
    refuse(table, name, share < -_ROUNDING, "is below 0", "A confidence is a probability.")
    refuse(table, name, percent & (share > 1), "is above 100%", "A confidence is a probability.")
    refuse(table, name, share > 1 + _ROUNDING, "is above the scale's top", "Check --scale.")
    return share.clip(0, 1)


def _reaches_below_1(bare: pl.Series, scale: float) -> bool:
    """Whether numbers below 1 are the low end of the scale, which has no step in it at 1."""

    def between(low: float, high: float) -> int:
        return int(bare.is_between(low, high, "none").sum())

    marks = bare.filter(bare > 1)
    return (
        (marks != marks.round()).any()
        and between(1, max(3, scale / 10)) >= 3
        and between(0.5, 1) <= 2 * between(1, 2) + 2
    )


def _outcomes(table: LoadedTable, name: str) -> pl.Series:
    true, unreadable = flags(table.cells[name], _SCORES)
    fix = "Write true or false, yes or no, 1 or 0, or leave it empty."
    refuse(table, name, unreadable, "is not an outcome", fix)
    return true


def flags(column: pl.Series, synonyms: Mapping[str, str | None]) -> tuple[pl.Series, pl.Series]:
    """Which cells are true, and which are neither true nor false. An empty one is null in both."""
    text = words(column).replace(dict(synonyms))
    number = _numbers(text)
    true = text.is_in(_TRUE) | number.eq_missing(1)
    false = text.is_in(_FALSE) | number.eq_missing(0)
    return true, ~(true | false)


def _flags_or_text(column: pl.Series) -> pl.Series:
    true, unreadable = flags(column, _SCORES)
    if not unreadable.any():
        return true
    return column.cast(pl.String).str.strip_chars().set(true.is_null(), None)


def cluster_names(column: pl.Series) -> pl.Series:
    return _labels(column).set(words(column).is_null(), None)


def _labels(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column
    names = column.cast(pl.String).str.strip_chars().replace("", None)
    spellings, seen = Spellings(column.name), names.drop_nulls().unique(maintain_order=True)
    return names.replace({name: first for name in seen if (first := spellings.first(name)) != name})


def _group_keys(column: pl.Series) -> pl.Series:
    """Numbers and booleans come out the same from every format, unless that would alter a name."""
    text = _labels(column).cast(pl.String)
    if text.str.to_lowercase().is_in(["true", "false"]).all():
        return text.str.to_lowercase() == "true"
    if text.str.contains(r"^-?(0|[1-9][0-9]{0,8})([.,][0-9]+)?$").all():
        number = _numbers(text)
        if number.n_unique() == text.n_unique() and not _are_versions(text):
            return number.cast(pl.Int64) if (number == number.round()).all() else number
    return text


def _are_versions(text: pl.Series) -> bool:
    """The zero of 3.10 beside 3.9 is no padding."""
    decimals = text.str.extract(r"[.,]([0-9]+)$").drop_nulls()
    return decimals.str.contains("[1-9]0+$").any() and decimals.str.len_chars().n_unique() > 1


def words(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().str.to_lowercase().replace(_EMPTY, None)


def _numbers(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def refuse(table: LoadedTable, name: str, wrong: pl.Series, fault: str, fix: str) -> None:
    found = wrong.arg_true()
    if len(found):
        cell = str(table.cells[name][found[0]])[:60]
        more = f" The same holds for {len(found) - 1:,} more." if len(found) > 1 else ""
        raise InputError(f"{table.place(found[0], name)}: {cell!r} {fault}.{more}", fix)
