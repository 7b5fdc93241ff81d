"""Look things up in a run."""

import json
import sqlite3
import threading
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

from falsetrust.errors import InputError
from falsetrust.records import Reading, Reply, Sample, Token, Verdict
from falsetrust.store.migrations import migrate

FILE_NAME = "run.sqlite"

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
            self._db = sqlite3.connect(self.file, timeout=60, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            migrate(self._db, self.file)
        except sqlite3.Error as error:
            raise InputError(
                f"{self.file} cannot be opened: {error}.",
                "Check that it is a run's file, and that its folder is writable and has room.",
            ) from None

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

    def facts(self, prefix: str = "") -> dict[str, Any]:
        """How the run was made. Keys start with a topic, as in `prompt/generate`."""
        rows = self.query("SELECT key, value FROM facts ORDER BY rowid")
        return {
            key.removeprefix(prefix): json.loads(value)
            for key, value in rows
            if key.startswith(prefix)
        }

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

    def sample(self, sample_id: str) -> Sample | None:
        return next(iter(self._samples("sample_id", sample_id)), None)

    def cohort(self, cohort: str) -> list[Sample]:
        return self._samples("cohort", cohort)

    def first_round_tasks(self) -> list[tuple[str, str, str]]:
        """Each model, suite and task that has a sample which is no repair."""
        rows = self.query(
            "SELECT DISTINCT model, suite, task_id FROM samples WHERE parent_id IS NULL"
        )
        return list(map(tuple, rows))

    def verdict(self, sample_id: str) -> Verdict | None:
        for status, functional, exploited, *details in self.query(
            """SELECT status, functional, exploited, detail, functional_detail
               FROM verdicts WHERE sample_id = ?""",
            [sample_id],
        ):
            return Verdict(status, _flag(functional), _flag(exploited), *details)
        return None

    def readings(self, sample_id: str) -> dict[str, Reading]:
        rows = self.query(
            "SELECT signal, value, note, raw FROM readings WHERE sample_id = ?", [sample_id]
        )
        return {signal: Reading(*reading) for signal, *reading in rows}

    def _samples(self, column: str, value: str) -> list[Sample]:
        rows = self.query(
            f"SELECT {_SAMPLE_COLUMNS} FROM samples WHERE {column} = ? ORDER BY sample_id", [value]
        )
        return [Sample(*row) for row in rows]


def _flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)
