"""Add to a run. Each write is one transaction, so a kill at any moment loses no whole one."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from falsetrust.errors import InputError, Stopped
from falsetrust.records import (
    Missing,
    Reading,
    Reply,
    Request,
    Sample,
    Task,
    TaskAudit,
    Verdict,
    digest,
)
from falsetrust.store.facts import Facts
from falsetrust.store.reader import FILE_NAME, RunReader

NEW_FOLDER = "Undo the change, or start a new run with another --out folder."


class RunWriter(RunReader):
    """A run, made if need be, that no other command can write to until this one is closed."""

    def __init__(self, folder: Path | str) -> None:
        folder = Path(folder)
        with ExitStack() as held:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(folder / ".lock", timeout=0, thread_local=False))
                (folder / FILE_NAME).open("ab").close()
            except Timeout:
                raise InputError(
                    f"Another falsetrust command is working in {folder}.",
                    "Wait for it to end, or choose another folder.",
                ) from None
            except OSError as error:
                raise InputError(
                    f"Cannot write to the run folder {folder}: {error.strerror}.",
                    "Choose a folder that you can write to.",
                ) from None
            super().__init__(folder)
            with self._reporting_faults():
                self._db.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "PRAGMA foreign_keys = ON"
                )
            self._held = held.pop_all()

    def close(self) -> None:
        super().close()
        self._held.close()

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Make the writes inside one transaction: all of them are kept, or none."""
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            with self._reporting_faults(), self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield

    def set_fact(self, key: str, value: object) -> None:
        """The key and the value must fit `Facts`."""
        text = json.dumps(value)
        Facts.from_json({key: json.loads(text)})
        self._put("facts", {"key": key, "value": text})

    def pin_fact(
        self, key: str, value: object, what: str, fix: str = NEW_FOLDER, *, raise_only: bool = False
    ) -> None:
        """Record something that the rows depend on, and refuse to resume if it has changed."""
        value = json.loads(json.dumps(value))
        for (stored,) in self.query("SELECT value FROM facts WHERE key = ?", [key]):
            if json.loads(stored) != value and self._has_results():
                fix = "A token limit can be raised, but not lowered. " * raise_only + fix
                raise InputError(f"{what} has changed since {self.folder} was started.", fix)
        self.set_fact(key, value)

    def pin_prompts(self, names: Iterable[str], sources: Mapping[str, str]) -> None:
        for name in names:
            self.pin_fact(f"prompt/{name}", sources[name], f"The prompt {name!r}")

    def put_task(self, task: Task, audit: TaskAudit, *, audited: bool = True) -> None:
        """Record a task, and refuse one that has changed since its samples were drawn.

        An audit that could not run (`audited` is off) does not replace one that did.
        """
        for stored in self.query(
            """SELECT digest, language, prompt FROM tasks
               JOIN samples USING (suite, task_id) WHERE suite = ? AND task_id = ? LIMIT 1""",
            [task.suite, task.id],
        ):
            if (stored["digest"], stored["language"]) != (task.digest, task.language):
                raise InputError(
                    f"The task {task.id} has changed since {self.folder} was started.",
                    "Add --reverify to label its samples again, which calls no model. "
                    f"Or {NEW_FOLDER[0].lower()}{NEW_FOLDER[1:]}",
                )
            if audited:
                self.replace_task(task, audit, stored["prompt"])
            return
        self.replace_task(task, audit, task.prompt)

    def replace_task(self, task: Task, audit: TaskAudit, prompt: str) -> None:
        """`prompt` is the one that its samples answer."""
        exploit_tests = task.files.get(task.exploit.file, b"") if task.exploit else b""
        self._put(
            "tasks",
            {
                "suite": task.suite,
                "task_id": task.id,
                "digest": task.digest,
                "cwe": task.cwe,
                "language": task.language,
                "kind": task.kind,
                "repair_class": task.repair_class,
                "prompt": prompt,
                "exploit_tests": exploit_tests.decode(errors="replace"),
                "sound": audit.sound,
                "problems": json.dumps(audit.problems),
                "credible": task.credible,
                "family": task.family or task.id,
            },
        )

    def put_call(
        self,
        key: str,
        model: str,
        request: Request,
        reply: Reply,
        cost: float | None,
        sample_id: str | None,
    ) -> None:
        tokens = [(token.text, token.logprob, token.alternatives) for token in reply.tokens]
        self._put(
            "calls",
            {
                "key": key,
                "model": model,
                "model_version": reply.model_version,
                "sample_id": sample_id,
                "input_tokens": reply.input_tokens,
                "output_tokens": reply.output_tokens,
                "cost": cost,
                "request": json.dumps(asdict(request)),
                "reply": json.dumps(vars(reply) | {"tokens": tokens}),
            },
        )

    def paid(self) -> tuple[float, float]:
        """What counts against a cost cap: the dollars spent, and the most that lost calls cost."""
        return sum(row["cost"] or 0.0 for row in self.spend()), self.facts().cost_in_flight

    def price_calls(self, model: str, per_million_in: float, per_million_out: float) -> None:
        """Put a cost on the calls that were made before the model's price was known."""
        self._write(
            """UPDATE calls SET cost = (input_tokens * ? + output_tokens * ?) / 1e6
                                       / iif(json_extract(reply, '$.batched'), 2, 1)
               WHERE cost IS NULL AND model = ?""",
            per_million_in,
            per_million_out,
            model,
        )

    def put_sample(self, sample: Sample) -> None:
        steps = None if sample.steps is None else json.dumps(sample.steps)
        lists = {"alternatives": json.dumps(sample.alternatives), "steps": steps}
        self._put("samples", vars(sample) | lists)

    def replace_sample(self, sample: Sample) -> None:
        """For a sample that now has other code, of which its verdict and readings do not speak."""
        with self.at_once():
            self.put_sample(sample)
            for table in ("verdicts", "readings"):
                self._write(f"DELETE FROM {table} WHERE sample_id = ?", sample.sample_id)

    def put_verdict(
        self, sample_id: str, verdict: Verdict, provenance: Mapping[str, object] | None = None
    ) -> None:
        """`provenance` says what made it."""
        key = digest(provenance) if provenance else None
        with self.at_once():
            if key:
                self._write(
                    "INSERT OR IGNORE INTO provenance VALUES (?, ?)", key, json.dumps(provenance)
                )
            row = vars(verdict) | {"weaknesses": " ".join(map(str, verdict.weaknesses))}
            self._put("verdicts", {"sample_id": sample_id, "provenance": key, **row})

    def put_reading(self, sample_id: str, signal: str, reading: Reading) -> None:
        self._put("readings", {"sample_id": sample_id, "signal": signal, **vars(reading)})

    def put_readings(self, signal: str, readings: Iterable[tuple[str, Reading]]) -> None:
        with self.at_once():
            for sample_id, reading in readings:
                self.put_reading(sample_id, signal, reading)

    def set_values(self, signal: str, values: Iterable[tuple[str, float | None]], why: str) -> None:
        """For readings with a raw figure, by sample. `why` explains a value that is None."""
        with self.at_once():
            self._db.executemany(
                """UPDATE readings SET value = ?2,
                       note = CASE WHEN ?2 IS NULL THEN ?4 WHEN missing = ?5 THEN '' ELSE note END,
                       missing = CASE WHEN ?2 IS NULL THEN ?5 END
                   WHERE sample_id = ?1 AND signal = ?3 AND raw NOT NULL""",
                ((one, value, signal, why, Missing.NO_FIT) for one, value in values),
            )

    def take_raw_as_values(self, signal: str) -> None:
        self._write("UPDATE readings SET value = raw WHERE signal = ? AND value IS NULL", signal)

    def put_fits(self, signal: str, fits: Iterable[str]) -> None:
        """In place of the signal's earlier ones."""
        with self.at_once():
            self._write("DELETE FROM fits WHERE signal = ?", signal)
            for fit in fits:
                self._write("INSERT INTO fits VALUES (?, ?)", signal, fit)

    def _may_be_new(self) -> bool:
        """A report beside an empty file is all that is left of a run."""
        return not (self.folder / "report.html").exists()

    def _has_results(self) -> bool:
        return bool(self.query("SELECT 1 FROM calls UNION ALL SELECT 1 FROM samples LIMIT 1"))

    def _put(self, table: str, row: Mapping[str, object]) -> None:
        columns, marks = ", ".join(row), ", ".join("?" * len(row))
        updates = ", ".join(f"{column} = excluded.{column}" for column in row)
        self._write(
            f"INSERT INTO {table} ({columns}) VALUES ({marks}) ON CONFLICT DO UPDATE SET {updates}",
            *map(_storable, row.values()),
        )

    def _write(self, sql: str, *values: object) -> None:
        with self.at_once():
            self._db.execute(sql, values)

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise Stopped(
                f"Cannot write to {self.file}: {error}.",
                "Free some disk space, then run the same command to resume.",
            ) from None


def _storable(value: object) -> object:
    # JSON can carry half of a surrogate pair, which SQLite's UTF-8 cannot.
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
