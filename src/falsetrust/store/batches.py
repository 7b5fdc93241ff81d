"""Calls that were sent in a batch or written to a file, from then until their replies are used."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from typing import Any, Literal

from falsetrust.store.writer import RunWriter

State = Literal["sent", "answered", "used", "failed", "unusable", "closed"]
"""A result makes a line `answered`. Reading that makes it `used`, `failed` or `unusable`. A
`closed` line counts for nothing."""


@dataclass(frozen=True)
class Line:
    custom_id: str
    model: str
    question: str
    """The key of the request as it was asked, whatever room to think this line has."""
    call_key: str
    max_tokens: int
    shortened: bool
    """By the cost cap."""
    held: float
    """The most that it can cost."""
    terms: dict[str, Any]
    batch: str | None = None
    """None for a line of a file."""
    state: State = "sent"
    status: int = 0
    result: str = ""


@dataclass(frozen=True)
class Batch:
    name: str
    model: str
    size: int
    created: float
    remote_id: str | None
    """None until the provider is known to have it."""


_COLUMNS = [field.name for field in fields(Line)]
_UNSETTLED = "state IN ('sent', 'answered')"


class Ledger:
    def __init__(self, run: RunWriter) -> None:
        self._run = run

    def lines(self, question: str) -> list[Line]:
        """Oldest first."""
        rows = self._run.query(
            f"SELECT {', '.join(_COLUMNS)} FROM batch_lines WHERE question = ? ORDER BY rowid",
            [question],
        )
        return [Line(**dict(row) | {"terms": json.loads(row["terms"])}) for row in rows]

    def held(self, *, in_files: bool) -> float:
        ((held,),) = self._run.query(
            f"SELECT total(held) FROM batch_lines WHERE {_UNSETTLED} AND (batch IS NULL) = ?",
            [in_files],
        )
        return float(held)

    def is_owed_results(self) -> bool:
        """Has a provider's batch been paid for, and not yet been used in full?"""
        owed = f"SELECT 1 FROM batch_lines WHERE {_UNSETTLED} AND batch IS NOT NULL LIMIT 1"
        return bool(self._run.query(owed))

    def concessions(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The terms of one used line for each model and each thing that its server refused."""
        for model, terms in self._run.query(
            """SELECT model, terms FROM batch_lines WHERE state = 'used'
               GROUP BY model, json_extract(terms, '$.conceded')"""
        ):
            yield model, json.loads(terms)

    def open_batches(self) -> list[Batch]:
        rows = self._run.query(
            "SELECT name, model, size, created, remote_id FROM batches WHERE NOT ended"
        )
        return [Batch(*row) for row in rows]

    def models(self) -> set[str]:
        lines = self._run.query("SELECT DISTINCT model FROM batch_lines WHERE state = 'sent'")
        return {model for (model,) in lines}

    def remote_ids(self) -> set[str]:
        return {remote_id for (remote_id,) in self._run.query("SELECT remote_id FROM batches")}

    def add(self, lines: Iterable[Line]) -> None:
        marks = ", ".join("?" * len(_COLUMNS))
        insert = f"INSERT INTO batch_lines ({', '.join(_COLUMNS)}) VALUES ({marks})"
        with self._run.at_once():
            for line in lines:
                values = [json.dumps(v) if isinstance(v, dict) else v for v in astuple(line)]
                self._run.query(insert, values)

    def add_batch(self, name: str, lines: list[Line]) -> None:
        """On the disk when this returns, so that not even a power cut forgets it."""
        with self._run.at_once():
            self._run.query(
                "INSERT INTO batches (name, model, size, created) VALUES (?, ?, ?, ?)",
                [name, lines[0].model, len(lines), time.time()],
            )
            self.add(lines)
        self._run.query("PRAGMA wal_checkpoint(FULL)")

    def confirm(self, name: str, remote_id: str) -> None:
        self._change("UPDATE batches SET remote_id = ? WHERE name = ?", remote_id, name)

    def end(self, name: str, results: Iterable[tuple[str, int, str]], otherwise: str = "") -> float:
        """A line with no result fails with `otherwise` or, without that, is closed.

        Returns what was held for those lines.
        """
        rest = "batch = ? AND state = 'sent'"
        with self._run.at_once():
            for result in results:
                self.answer(*result)
            ((held,),) = self._run.query(
                f"SELECT total(held) FROM batch_lines WHERE {rest}", [name]
            )
            self._change(
                f"UPDATE batch_lines SET state = ?, status = 500, result = ? WHERE {rest}",
                *("failed" if otherwise else "closed", otherwise, name),
            )
            self._change("UPDATE batches SET ended = 1 WHERE name = ?", name)
        return float(held)

    def answer(self, custom_id: str, status: int, result: str) -> bool:
        """Whether there is such a line. Its first reply stands, and replaces any error."""
        self._change(
            """UPDATE batch_lines SET state = 'answered', status = ?2, result = ?3
               WHERE custom_id = ?1 AND (state = 'sent' OR ?2 = 200 AND status != 200
                                         AND state != 'used')""",
            *(custom_id, status, result),
        )
        return bool(self._run.query("SELECT 1 FROM batch_lines WHERE custom_id = ?", [custom_id]))

    def settle(self, line: Line, state: State, result: str) -> None:
        self._change(
            "UPDATE batch_lines SET state = ?, result = ? WHERE custom_id = ?",
            *(state, result, line.custom_id),
        )

    def forgive(self) -> None:
        """Let every call that has failed be tried afresh."""
        self._change(
            """UPDATE batch_lines SET state = 'closed', result = ''
               WHERE state IN ('failed', 'unusable') OR state = 'answered' AND status != 200"""
        )

    def _change(self, sql: str, *values: object) -> None:
        with self._run.at_once():
            self._run.query(sql, values)
