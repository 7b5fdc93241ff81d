"""From a repository and its security fixes to a table of changes that a gate can be fitted on."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from falsetrust.errors import InputError
from falsetrust.history import labels
from falsetrust.history.fixes import Fixes, Flaw, read_fixes
from falsetrust.history.labels import Label, Trace, trace_flaw
from falsetrust.history.repository import Repository, open_repository
from falsetrust.tables.changes import COLUMNS, booleans, change_rows, linked, pooled
from falsetrust.tables.files import load_table, write_table
from falsetrust.tables.layout import Wanted, fold, json_objects, table_format
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.progress import Progress, silent

_OURS = ("suggested", "subject", "advisories", "fixes", "evidence", "note")
_WANTED = Wanted(COLUMNS.required, [*COLUMNS.optional, *_OURS])


@dataclass(frozen=True)
class History:
    """What a call found. The counts of rows are of the whole table, with its other repositories."""

    out: Path
    flaws: int
    added: int
    """Rows that are new in the table."""
    vulnerable: int
    clusters: int
    """Of the vulnerable rows, without the reversed fixes."""
    doubtful: int
    ordinary: int
    reversed: int
    missing: list[dict[str, str]]
    skipped: list[dict[str, str]]
    without_commit: list[str]
    withdrawn: list[str]
    other_projects: int
    shallow: bool

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "out": str(self.out)}


def trace_history(
    repo: Path | str,
    fixes: Path | str,
    out: Path | str,
    *,
    ordinary: int = 3,
    seed: int = 42,
    progress: Progress = silent,
) -> History:
    """Add to `out` the changes that brought the fixed flaws in, and `ordinary` others for each.

    Rows that `out` already has stay, with every correction.
    """
    out = Path(out)
    if ordinary < 0:
        raise InputError(f"--ordinary is {ordinary}.", "Give a count from 0 up.")
    if out.suffix.lower() not in (".jsonl", ".csv", ".tsv"):
        raise InputError(f"Cannot write changes to {out}.", "End its name in .jsonl, .csv or .tsv.")
    check_output(out, "a table of changes", lambda _: True)
    known = _Table(out).fixes  # A table that cannot be read is refused before the work.
    with open_repository(Path(repo)) as repository:
        found = read_fixes(Path(fixes), repository)
        if not found.flaws and not (known and found.withdrawn):
            raise _no_fixes(repository, Path(fixes), found)
        new = [flaw for flaw in found.flaws if not known.issuperset(flaw.fixes)]
        every_fix = {fix for flaw in found.flaws for fix in flaw.fixes}
        traces = _traced(repository, new, every_fix, progress)
        table = _Table(out)  # It may have been saved meanwhile.
        before = len(table.rows)
        table.withdraw(found)
        anchors = [
            label.commit
            for trace in traces
            for label in trace.labels
            if table.add(repository.path, label, trace.flaw) and label.vulnerable
            if not label.reversed
        ]
        taken = {commit for commit, _ in table.index}.union(*(trace.suspects for trace in traces))
        for label in labels.ordinary(repository, anchors, ordinary, seed, every_fix, taken):
            table.add(repository.path, label, None)
    skipped = [{"fix": f, "reason": why} for trace in traces for f, why in trace.skipped.items()]
    if not table.rows:
        raise InputError(
            f"No fix could be traced. Of {skipped[0]['fix'][:12]}: {skipped[0]['reason']}.",
            "List the commits that change the flawed code, and use a full clone.",
        )
    table.save()
    rows = pooled(change_rows(load_table(out, COLUMNS)))
    real = [row for row in rows if not row.reversed]
    return History(
        out=out,
        flaws=len(found.flaws),
        added=len(table.rows) - before,
        vulnerable=sum(row.vulnerable is True for row in real),
        clusters=len({row.cluster for row in real if row.vulnerable}),
        doubtful=sum(row.vulnerable is None for row in real),
        ordinary=sum(row.vulnerable is False for row in real),
        reversed=len(rows) - len(real),
        missing=found.missing,
        skipped=skipped,
        without_commit=found.without_commit,
        withdrawn=found.withdrawn,
        other_projects=found.other_projects,
        shallow=repository.is_shallow,
    )


def _traced(
    repository: Repository, flaws: Sequence[Flaw], every_fix: set[str], progress: Progress
) -> list[Trace]:
    repository.commit(repository.head)  # Reads the log once, before the threads need it.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    traces: list[Trace] = []
    try:
        for trace in pool.map(lambda flaw: trace_flaw(repository, flaw, every_fix), flaws):
            traces.append(trace)
            progress("Tracing fixes", len(traces), len(flaws))
    finally:
        pool.shutdown(cancel_futures=True)
    return traces


def _no_fixes(repository: Repository, path: Path, found: Fixes) -> InputError:
    reasons = [
        f"{len(names):,} {what} ({', '.join(names[:10])}{', ...' * (len(names) > 10)})"
        for what, names in {
            "not found": [entry["commit"] for entry in found.missing],
            "without a commit": found.without_commit,
            "withdrawn": found.withdrawn,
        }.items()
        if names
    ]
    reasons += [f"{found.other_projects:,} of other projects"] * bool(found.other_projects)
    return InputError(
        f"{path} names no fix that {repository.path} has: {'; '.join(reasons)}.",
        "The clone is shallow: run `git fetch --unshallow`."
        if repository.is_shallow
        else "Give hashes of at least 7 digits or links to commits, and fetch their branches.",
    )


class _Table:
    """The rows as the file has them. A label that differs from `suggested` is a person's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: list[dict[str, Any]] = []
        self.index: dict[tuple[str, bool], dict[str, Any]] = {}
        self._suggested: dict[int, bool | None] = {}
        self._ties: list[set[str]] = []
        self._changed = False
        if not path.exists() or not path.stat().st_size:
            return
        table = load_table(path, _WANTED)
        if table_format(path) == ".jsonl":
            names = {fold(name): name for name in _WANTED.names}
            self.rows = [
                {names.get(fold(key), key): value for key, value in record.items()}
                for _, record in json_objects(path)
            ]
        else:
            self.rows = table.cells.to_dicts()
        changes = change_rows(table)
        suggested = booleans(table, "suggested") if "suggested" in table.cells else None
        for at, (row, change) in enumerate(zip(self.rows, changes, strict=True)):
            if change.commit:
                self.index[change.commit, change.reversed] = row
            if suggested and row.get("note") and suggested[at] == change.vulnerable:
                self._suggested[id(row)] = change.vulnerable

    @property
    def fixes(self) -> set[str]:
        return {fix for row in self.rows for fix in _items(row, "fixes")}

    def add(self, repo: Path, label: Label, flaw: Flaw | None) -> bool:
        """Whether the row is new, or has become vulnerable."""
        name = label.commit.hash
        keys = [(name[:length], label.reversed) for length in range(len(name), 6, -1)]
        row = next((self.index[key] for key in keys if key in self.index), None)
        cluster = (flaw.ids or [f"fix-{flaw.fixes[0][:12]}"])[0] if flaw else f"commit-{name[:12]}"
        if row is None:
            row = self.index[keys[0]] = {
                "repo": str(repo),
                "commit": name,
                "vulnerable": False,
                "cluster": cluster,
                "date": label.commit.date.isoformat().replace("+00:00", "Z"),
                "reversed": label.reversed,
                **dict.fromkeys(_OURS),
                "suggested": False,
                "subject": label.commit.subject[:200],
                "note": label.note,
            }
            self.rows.append(row)
            self._suggested[id(row)] = False
        elif flaw is None:
            return False
        self._changed = True
        if flaw is None:
            return True
        for column, more in (("advisories", flaw.ids), ("fixes", flaw.fixes)):
            row[column] = " ".join(dict.fromkeys([*_items(row, column), *more])) or None
        if label.evidence not in str(row.get("evidence") or ""):
            row["evidence"] = "; ".join(filter(None, [row.get("evidence"), label.evidence]))
        if str(row.get("cluster") or f"commit-{name[:12]}") == f"commit-{name[:12]}":
            row["cluster"] = cluster
        # A doubtful candidate, such as the root, would tie unrelated flaws together.
        if label.vulnerable:
            self._ties.append({cluster, str(row["cluster"])})
        # More evidence can raise our own label from false to not known to true.
        was = self._suggested.get(id(row), True)
        if was is True or was is label.vulnerable:
            return False
        self._suggest(row, label.vulnerable, label.note)
        return True

    def withdraw(self, found: Fixes) -> None:
        standing = {name for flaw in found.flaws for name in flaw.ids}
        withdrawn = set(found.withdrawn)
        for row in self.rows:
            names = _items(row, "advisories")
            if withdrawn.isdisjoint(names) or not standing.isdisjoint(names):
                continue
            if self._suggested.get(id(row)):
                self._suggest(row, None, "the advisory was withdrawn")

    def save(self) -> None:
        if not self._changed:
            return
        joined = linked(self._ties)
        first: dict[int, str] = {}
        for tie, leader in zip(self._ties, joined, strict=True):
            first[leader] = min(first.get(leader, min(tie)), *tie)
        names = {
            name: first[at] for tie, at in zip(self._ties, joined, strict=True) for name in tie
        }
        for row in self.rows:
            if (cluster := str(row.get("cluster"))) in names:
                row["cluster"] = names[cluster]
        if table_format(self.path) == ".jsonl":
            lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in self.rows]
            write_text(self.path, "".join(lines))
            return
        columns = dict.fromkeys(name for row in self.rows for name in row)
        cells = {name: [_cell(row.get(name)) for row in self.rows] for name in columns}
        write_table(pl.DataFrame(cells, dict.fromkeys(columns, pl.String)), self.path)

    def _suggest(self, row: dict[str, Any], vulnerable: bool | None, note: str) -> None:
        if row.get("note") != note:  # A person may have written in it.
            note = f"{note} (was: {row.get('note')})"
        row |= {"vulnerable": vulnerable, "suggested": vulnerable, "note": note}
        self._suggested[id(row)] = vulnerable
        self._changed = True


def _items(row: dict[str, Any], column: str) -> list[str]:
    return str(row.get(column) or "").split()


def _cell(value: object) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return None if value is None else json.dumps(value)
