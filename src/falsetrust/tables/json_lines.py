"""JSON Lines. A column of nested or mixed values holds each of them as JSON text."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.layout import LoadedTable, Wanted, fold, reading


def json_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line that is not blank, with the line's number."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield number, _record(line, path, number)


def read_json_lines(path: Path, wanted: Wanted) -> LoadedTable:
    return table_of(path, json_objects(path), wanted, "line")


def table_of(
    path: Path, records: Iterable[tuple[int, dict[str, Any]]], wanted: Wanted, unit: str
) -> LoadedTable:
    columns: dict[str, list[Any]] = defaultdict(list)
    numbers: list[int] = []
    asked = {fold(name): name for name in wanted.names}
    # The column that each key fills, or None. Lines may spell a key differently.
    targets: dict[str, str | None] = {name: name for name in wanted.names}
    keys: dict[str, None] = {}
    for number, record in records:
        for key, value in record.items():
            keys[key] = None
            if key not in targets:
                targets[key] = asked.get(fold(key), None if wanted.only else key)
            name = targets[key]
            if name is not None:
                cells = columns[key if name in record else name]
                if len(cells) > len(numbers):
                    raise InputError(f"{path}, {unit} {number} has {name!r} twice.", "Keep one.")
                if len(cells) < len(numbers):
                    cells += [None] * (len(numbers) - len(cells))
                cells.append(value)
        numbers.append(number)
    if not keys or wanted.lacking(keys):
        raise wanted.not_found(path, [list(keys)])
    for name in set(wanted.names) - columns.keys():  # One column, asked for in two spellings.
        if twins := [cells for key, cells in columns.items() if fold(key) == fold(name)]:
            columns[name] = twins[0]
    frame = pl.DataFrame(
        _series(name, cells + [None] * (len(numbers) - len(cells)))
        for name, cells in columns.items()
    )
    return LoadedTable(path, frame, pl.Series(numbers), unit)


def _record(line: str, path: Path, number: int) -> dict[str, Any]:
    fix = "Write one JSON object on each line."
    if line.lstrip().startswith("["):
        raise InputError(
            f"{path}, line {number} is not a JSON object: it starts an array.",
            "Write one object on each line, as `jq -c '.[]' FILE > lines.jsonl` does.",
        )
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise InputError(f"{path}, line {number} is not JSON: {reason}.", fix) from None
    if not isinstance(record, dict):
        raise InputError(f"{path}, line {number} is not a JSON object.", fix)
    return record


def _series(name: str, cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    exact = int not in kinds or all(abs(cell) <= 2**53 for cell in cells if type(cell) is int)
    if exact and kinds in ({bool}, {int}, {float}, {int, float}):
        return pl.Series(name, cells, pl.Float64 if float in kinds else None)
    text = [
        cell if cell is None or type(cell) is str else json.dumps(cell, default=str)
        for cell in cells
    ]
    return pl.Series(name, text, pl.String)
