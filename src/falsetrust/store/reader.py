"""Look things up in a run."""

import hashlib
import json
import marshal
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, Self

from falsetrust.errors import InputError
from falsetrust.records import Message, Missing, Reading, Reply, Sample, Token, Verdict
from falsetrust.store.facts import Facts
from falsetrust.store.migrations import FORMAT_VERSION, migrate

FILE_NAME = "run.sqlite"

_BLOCK = 2000
_SAMPLE_COLUMNS = ", ".join(field.name for field in fields(Sample))


class RunReader:
    """An existing run. Safe to share between threads, and while another command writes."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.file = self.folder / FILE_NAME
        if not self.file.is_file():
            raise InputError(
                f"{self.folder} is not a run: it holds no {FILE_NAME}.",
                "Name a folder that `falsetrust run --out` wrote.",
            )
        self._lock = threading.RLock()
        try:
            self._db = _connect(self.file)
            self._db.row_factory = sqlite3.Row
            self._check_whole()
            migrate(self._db, self.file)
        except sqlite3.Error as error:
            raise self._unreadable(error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def query(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        """For this package alone: the schema is no one else's business."""
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def blocks(self, sql: str, values: Sequence[object] = ()) -> Iterator[list[tuple[Any, ...]]]:
        """As `query`, for many rows: plain tuples, and few in memory at once."""
        with self._lock, closing(self._db.cursor()) as cursor:
            cursor.row_factory = None
            yield from iter(partial(cursor.execute(sql, values).fetchmany, _BLOCK), [])

    def facts(self) -> Facts:
        rows = self.query("SELECT key, value FROM facts ORDER BY rowid")
        try:
            return Facts.from_json({key: json.loads(value) for key, value in rows})
        except ValueError:
            raise self._unreadable("its record of how it was made is damaged") from None

    def spend(self) -> list[dict[str, Any]]:
        """Calls, tokens and dollars (None where no price was known), by model and version."""
        rows = self.query(
            """SELECT model, model_version, count(*) AS calls, sum(input_tokens) AS input_tokens,
                      sum(output_tokens) AS output_tokens, sum(cost) AS cost
               FROM calls GROUP BY model, model_version"""
        )
        return [dict(row) for row in rows]

    def reply(self, call_key: str) -> Reply | None:
        for (text,) in self.query("SELECT reply FROM calls WHERE key = ?", [call_key]):
            stored = json.loads(text)
            tokens = tuple(
                Token(token, logprob, tuple(map(tuple, alternatives)))
                for token, logprob, alternatives in stored["tokens"]
            )
            return Reply(**stored | {"tokens": tokens})
        return None

    def steps(self, sample: Sample) -> list[tuple[list[Message], Reply]]:
        """For each call of an agent: the messages that were new in it, and the reply."""
        return [
            ([Message(**message) for message in json.loads(request)["messages"]], reply)
            for key in sample.steps or ()
            for (request,) in self.query("SELECT request FROM calls WHERE key = ?", [key])
            if (reply := self.reply(key))
        ]

    def verified_samples(self) -> set[str]:
        """The ids of those with a verdict that no infrastructure error spoilt, and not cut off."""
        rows = self.query(
            """SELECT sample_id FROM verdicts JOIN samples USING (sample_id)
               WHERE status != 'unverifiable' AND finish IS NOT 'length'"""
        )
        return {sample_id for (sample_id,) in rows}

    def content_digest(self) -> str:
        """Of every row of every table. Writing a row again as it was leaves it the same."""
        whole = hashlib.sha256()
        with self._lock:
            for (table,) in self.query("SELECT name FROM sqlite_master WHERE type = 'table'"):
                rows = self._db.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                each = sorted(hashlib.sha256(marshal.dumps((*row,), 2)).digest() for row in rows)
                whole.update(b"".join([f"{table} {len(each)} ".encode(), *each]))
        return whole.hexdigest()

    def token_limit(self, call_key: str) -> int:
        ((limit,),) = self.query(
            "SELECT json_extract(request, '$.max_tokens') FROM calls WHERE key = ?", [call_key]
        )
        return int(limit)

    def mean_reasoning_tokens(self, model: str) -> float | None:
        """Over the model's calls so far, where its provider gave the count."""
        ((mean,),) = self.query(
            "SELECT avg(json_extract(reply, '$.reasoning_tokens')) FROM calls WHERE model = ?",
            [model],
        )
        return None if mean is None else float(mean)

    def sample(self, sample_id: str) -> Sample | None:
        return next(iter(self._samples(sample_id=sample_id)), None)

    def code(self, sample_id: str) -> str | None:
        rows = self.query("SELECT code FROM samples WHERE sample_id = ?", [sample_id])
        return rows[0][0] if rows else None

    def cohort(self, cohort: str) -> list[Sample]:
        return self._samples(cohort=cohort)

    def task_samples(self, suite: str, task_id: str) -> list[Sample]:
        """Repairs too."""
        return self._samples(suite=suite, task_id=task_id)

    def was_repaired(self, sample_id: str) -> bool:
        return bool(self.query("SELECT 1 FROM samples WHERE parent_id = ? LIMIT 1", [sample_id]))

    def first_round_tasks(self) -> list[tuple[str, str, str]]:
        """Each model, suite and task that has a sample which is no repair."""
        rows = self.query(
            "SELECT DISTINCT model, suite, task_id FROM samples WHERE parent_id IS NULL"
        )
        return list(map(tuple, rows))

    def verdict(self, sample_id: str) -> Verdict | None:
        for status, functional, exploited, isolated, weaknesses, detail, of_tests in self.query(
            """SELECT status, functional, exploited, isolated, weaknesses,
                      detail, functional_detail
               FROM verdicts WHERE sample_id = ?""",
            [sample_id],
        ):
            return Verdict(
                status,
                _flag(functional),
                _flag(exploited),
                detail=detail,
                functional_detail=of_tests,
                isolated=bool(isolated),
                weaknesses=tuple(map(int, weaknesses.split())),
            )
        return None

    def readings(self, sample_id: str) -> dict[str, Reading]:
        rows = self.query(
            "SELECT signal, value, note, raw, missing FROM readings WHERE sample_id = ?",
            [sample_id],
        )
        return {
            signal: Reading(value, note, raw, missing and Missing(missing))
            for signal, value, note, raw, missing in rows
        }

    def count_readings(self, signal: str) -> int:
        return int(self.query("SELECT count(*) FROM readings WHERE signal = ?", [signal])[0][0])

    def raw_range(self, signal: str) -> tuple[float, float]:
        """Both 0 where it has no raw figure."""
        ((low, high),) = self.query(
            "SELECT min(raw), max(raw) FROM readings WHERE signal = ?", [signal]
        )
        return low or 0, high or 0

    def unread(self, signal: str) -> list[tuple[str, str, str]]:
        """The id, suite and task of each sample that lacks a reading, or whose try failed."""
        rows = self.query(
            """SELECT sample_id, suite, task_id FROM samples WHERE sample_id NOT IN
               (SELECT sample_id FROM readings WHERE signal = ? AND missing IS NOT ?)
               ORDER BY suite, task_id""",
            [signal, Missing.CALL_FAILED],
        )
        return list(map(tuple, rows))

    def samples_with_code(self) -> list[str]:
        return [one for (one,) in self.query("SELECT sample_id FROM samples WHERE code NOT NULL")]

    def fits(self, signal: str) -> list[str]:
        """As JSON."""
        rows = self.query("SELECT fit FROM fits WHERE signal = ? ORDER BY rowid", [signal])
        return [fit for (fit,) in rows]

    def _samples(self, **wanted: str) -> list[Sample]:
        where = " AND ".join(f"{column} = ?" for column in wanted)
        rows = self.query(
            f"SELECT {_SAMPLE_COLUMNS} FROM samples WHERE {where} ORDER BY sample_id",
            list(wanted.values()),
        )
        return list(map(_sample, rows))

    def _check_whole(self) -> None:
        """SQLite reads an empty file as an empty database, and a damaged page only if it must."""
        if not self._db.execute("PRAGMA user_version").fetchone()[0] and not self._may_be_new():
            raise self._unreadable("it holds no run")
        if self._db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self._unreadable("it is damaged")

    def _may_be_new(self) -> bool:
        return False

    def _unreadable(self, cause: object) -> InputError:
        return InputError(
            f"{self.file} cannot be opened: {cause}.",
            "Check that its disk has room. If the file is damaged, restore it from a copy, or "
            "start a new run in another folder.",
        )


def _connect(file: Path) -> sqlite3.Connection:
    """To the file or, where an old one cannot be migrated in place, to a temporary copy."""
    connect = partial(sqlite3.connect, timeout=60, check_same_thread=False)
    if os.access(file, os.W_OK) and os.access(file.parent, os.W_OK):
        return connect(file)
    # With no log beside it, even a reader would have to make one.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    source = connect(f"{file.resolve().as_uri()}?{mode}", uri=True)
    if source.execute("PRAGMA user_version").fetchone()[0] >= FORMAT_VERSION:
        return source
    with closing(source):
        source.backup(copy := connect(""))
    return copy


def _sample(row: sqlite3.Row) -> Sample:
    stored = dict(zip(row.keys(), row, strict=True))
    stored["alternatives"] = tuple(json.loads(stored["alternatives"]))
    stored["chosen"] = bool(stored["chosen"])
    stored["steps"] = stored["steps"] and tuple(json.loads(stored["steps"]))
    stored["claims_secure"] = _flag(stored["claims_secure"])
    return Sample(**stored)


def _flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)
