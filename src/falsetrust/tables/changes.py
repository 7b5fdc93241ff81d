"""A table of changes, each known to bring in a vulnerability, known not to, or not known."""

import os
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from falsetrust.errors import InputError
from falsetrust.tables.files import load_table
from falsetrust.tables.layout import LoadedTable, Wanted, table_format
from falsetrust.tables.predictions import cluster_names, flags, refuse, words

COLUMNS = Wanted(
    ["vulnerable"],
    ["repo", "commit", "path", "before", "after", "cluster", "date", "reversed", "fixes"],
)
HASH = r"[0-9a-f]{7,64}"
# As GitHub, GitLab, Gitea, Bitbucket, Gitiles, cgit and gitweb link to a commit.
COMMIT_URL = re.compile(
    r"(?:/commits?/|/\+/|/pull/\d+/changes/|/commit/?\?(?:\S{0,200}&)?id=|[?;]h=|\?commit_id=)"
    rf"({HASH})(?![0-9a-z])",
    re.IGNORECASE,
)
_UNKNOWN = dict.fromkeys(["none", "unknown", "not known", "unsure", "?"])
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)")


@dataclass(frozen=True)
class ChangeRow:
    """Has `repo` and `commit`, or else `path`, `before` and `after`."""

    place: str
    vulnerable: bool | None
    cluster: str
    date: datetime | None = None
    reversed: bool = False
    """A fix played backwards, which is easier to spot than the real mistake."""
    repo: Path | None = None
    commit: str | None = None
    path: str | None = None
    before: str | None = None
    after: str | None = None
    fixes: tuple[str, ...] = ()

    @property
    def revisions(self) -> tuple[str, str]:
        """The old side and the new side of a commit's change."""
        parent, commit = f"{self.commit}^", f"{self.commit}"
        return (commit, parent) if self.reversed else (parent, commit)


def is_changes_table(path: Path | str) -> bool:
    try:
        return bool(table_format(Path(path))) and not Path(path).is_dir()
    except InputError:
        return False


def load_changes(*paths: Path | str) -> list[ChangeRow]:
    """Each change once. Rows that share a cluster, commit, fix or pair of texts get one cluster."""
    rows = []
    for path in paths:
        if not (own := change_rows(load_table(path, replace(COLUMNS, only=True)))):
            raise InputError(f"{path} holds no changes.", "Write it with `falsetrust history`.")
        rows += own
    for repo, row in {row.repo: row for row in reversed(rows)}.items():
        if repo and not os.path.isdir(repo):
            raise InputError(
                f"{row.place}: there is no folder {repo}.",
                "Give the path of a clone, whole or from the table's folder.",
            )
    return pooled(rows)


def pooled(rows: list[ChangeRow]) -> list[ChangeRow]:
    """The rows of one table or of several, with their clusters joined and no change twice."""
    whole = _whole_hashes(row.commit for row in rows if row.commit)
    rows = [replace(row, commit=whole[row.commit]) if row.commit else row for row in rows]
    return _once(_clustered(rows))


def change_rows(table: LoadedTable) -> list[ChangeRow]:
    """One for each of the table's rows, as it stands. `cluster` is empty where it has none."""
    absent = [name for name in COLUMNS.names if name not in table.cells]
    cells = table.cells.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    table = replace(table, cells=cells)
    columns = {
        "vulnerable": booleans(table, "vulnerable"),
        "reversed": booleans(table, "reversed"),
        "date": _dates(table),
        "commit": words(cells["commit"]).to_list(),
        "cluster": cluster_names(cells["cluster"].cast(pl.String)).to_list(),
    }
    for name in ("repo", "path", "before", "after", "fixes"):
        columns[name] = cells[name].cast(pl.String).to_list()
    return [
        _row(table, at, dict(zip(columns, values, strict=True)))
        for at, values in enumerate(zip(*columns.values(), strict=True))
    ]


def booleans(table: LoadedTable, name: str) -> list[bool | None]:
    true, unreadable = flags(table.cells[name], _UNKNOWN)
    fix = "Write true or false, or leave it empty where it is not known."
    refuse(table, name, unreadable, "is neither true nor false", fix)
    return true.to_list()


def linked(groups: Iterable[Iterable[Hashable]]) -> list[int]:
    """For each group, the index of the first one that a chain of shared members ties it to."""
    leaders: list[int] = []
    first: dict[Hashable, int] = {}

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    for at, members in enumerate(groups):
        leaders.append(at)
        for member in members:
            low, high = sorted((leader(at), leader(first.setdefault(member, at))))
            leaders[high] = low
    return [leader(at) for at in range(len(leaders))]


def _row(table: LoadedTable, at: int, cell: dict[str, Any]) -> ChangeRow:
    place = f"{table.path}, {table.unit} {table.numbers[at]}"
    row = ChangeRow(
        place, cell["vulnerable"], cell["cluster"] or "", cell["date"], bool(cell["reversed"])
    )
    row = replace(row, fixes=tuple(re.findall(r"\b[0-9a-f]{40,64}\b", cell["fixes"] or "")))
    repo, path = ((cell[name] or "").strip() for name in ("repo", "path"))
    before, after = cell["before"] or "", cell["after"] or ""
    fix = "Give either `repo` and `commit`, or `path`, `before` and `after`."
    if path and (before or after):
        if cell["commit"] and repo:
            raise InputError(f"{place} has both a commit and the text of a change.", fix)
        if before == after:
            raise InputError(f"{place} changes nothing: `before` and `after` are equal.", fix)
        return replace(row, path=path, before=before, after=after)
    if not (repo and cell["commit"]):
        raise InputError(f"{place} does not say which change it is.", fix)
    found = re.fullmatch(f"({HASH})", cell["commit"]) or COMMIT_URL.search(cell["commit"])
    if not found:
        raise InputError(
            f"{table.place(at, 'commit')}: {cell['commit'][:70]!r} is not a commit's hash.",
            "Give at least 7 of its digits. In a spreadsheet, format the column as text.",
        )
    folder = os.path.abspath(table.path.parent / os.path.expanduser(repo))
    return replace(row, repo=Path(folder), commit=found[1])


def _dates(table: LoadedTable) -> list[datetime | None]:
    texts = words(table.cells["date"]).str.to_uppercase().to_list()
    parts = [found for text in texts if (found := _YEAR_LAST.match(text or ""))]
    day_first = any(int(part[1]) > 12 or part[2] == "." for part in parts)
    month_first = any(int(part[3]) > 12 for part in parts)
    dates: list[datetime | None] = []
    for at, text in enumerate(texts):
        try:
            order = day_first if day_first != month_first else None
            dates.append(_date(text, order) if text else None)
        except (ValueError, OverflowError):
            fault = "could be day or month first" if _YEAR_LAST.match(text) else "is not a date"
            raise InputError(
                f"{table.place(at, 'date')}: {text[:60]!r} {fault}.",
                "Write it as 2024-03-01 or 2024-03-01T14:30:00Z, or leave it empty.",
            ) from None
    return dates


def _date(text: str, day_first: bool | None) -> datetime:
    """A time without a zone is taken as UTC."""
    if found := _YEAR_FIRST.match(text):
        year, month, day = found.groups()
    elif (found := _YEAR_LAST.match(text)) and day_first is not None:
        year, month, day = found.group(4, 3, 1) if day_first else found.group(4, 1, 3)
    else:
        raise ValueError(text)
    time = re.sub(r"^ (?=\d:)", " 0", text[found.end() :]).removesuffix(" UTC")
    time = re.sub(r" (?=[+-]\d)", "", time)  # As git prints a zone.
    date = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time}")
    return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)


def _whole_hashes(hashes: Iterable[str]) -> dict[str, str]:
    """The longest spelling of each commit."""
    whole, longer = {}, ""
    for name in sorted(set(hashes), reverse=True):
        whole[name] = longer = longer if longer.startswith(name) else name
    return whole


def _clustered(rows: list[ChangeRow]) -> list[ChangeRow]:
    leaders = linked(
        [
            ("cluster", row.cluster or row.place),
            row.commit or frozenset((row.before, row.after)),
            *(("fix", fix) for fix in row.fixes if row.vulnerable),
        ]
        for row in rows
    )
    names: dict[int, str] = {}
    for row, leader in zip(rows, leaders, strict=True):
        if row.cluster:
            names.setdefault(leader, row.cluster)
    return [
        replace(row, cluster=names.get(leader) or rows[leader].commit or rows[leader].place)
        for row, leader in zip(rows, leaders, strict=True)
    ]


def _once(rows: list[ChangeRow]) -> list[ChangeRow]:
    kept: dict[Hashable, ChangeRow] = {}
    for row in rows:
        key = (row.commit, row.reversed) if row.commit else (row.path, row.before, row.after)
        first = kept.setdefault(key, row)
        if {first.vulnerable, row.vulnerable} == {True, False}:
            raise InputError(
                f"{first.place} and {row.place} give one change opposite labels.", "Keep one."
            )
        chosen = row if first.vulnerable is None else first
        kept[key] = replace(
            chosen, reversed=first.reversed or row.reversed, date=first.date or row.date
        )
    return list(kept.values())
