"""All that a run holds about one sample."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from falsetrust.errors import InputError
from falsetrust.records import Message, Reading, Reply, Sample, Verdict
from falsetrust.store.reader import RunReader
from falsetrust.store.table import task_records
from falsetrust.util.text import printable


@dataclass(frozen=True)
class Exchange:
    model: str
    messages: list[Message]
    answer: str
    reasoning: str

    @classmethod
    def of(cls, model: str, messages: list[Message], reply: Reply) -> Self:
        return cls(model, messages, reply.text, reply.reasoning)


@dataclass(frozen=True)
class Version:
    """A sample that another was made from, or that was made from it."""

    sample: Sample
    verdict: Verdict | None
    kept: bool
    """A repair experiment ended on it."""


@dataclass(frozen=True)
class SampleRecord:
    sample: Sample
    task: dict[str, Any]
    verdict: Verdict | None
    readings: dict[str, Reading]
    written: Exchange | None
    """The call that wrote it. None for an agent's sample, and for one made elsewhere."""
    steps: list[Exchange]
    questions: list[Exchange]
    parent: Version | None
    repairs: list[Version]
    """Every later round, each after its parent."""


class SampleRecords:
    def __init__(self, run: RunReader) -> None:
        self._run, self._facts = run, run.facts()
        self._tasks = {(task["suite"], task["task_id"]): task for task in task_records(run)}
        kept = run.query("SELECT result_id FROM attempts UNION SELECT control_id FROM attempts")
        self._kept = {sample_id for (sample_id,) in kept}
        self._has_calls = bool(run.query("SELECT 1 FROM calls LIMIT 1"))
        self._payers = cache(self._payers_in)

    def get(self, sample_id: str) -> SampleRecord:
        """By its id, or by a start that no other id has."""
        run = self._run
        sample_id = printable(sample_id)
        sample = run.sample(sample_id) or self._by_start(sample_id)
        parent = run.sample(sample.parent_id) if sample.parent_id else None
        return SampleRecord(
            sample,
            self._tasks[sample.suite, sample.task_id],
            run.verdict(sample.sample_id),
            run.readings(sample.sample_id),
            self._exchange(sample.call_key) if sample.call_key and not sample.steps else None,
            [Exchange.of(self._author(sample), *step) for step in run.steps(sample)],
            self._questions(sample) if self._has_calls else [],
            self._version(parent) if parent else None,
            list(self._repairs(sample.sample_id)),
        )

    def _by_start(self, start: str) -> Sample:
        found = self._run.query(
            "SELECT sample_id FROM samples WHERE instr(sample_id, ?) = 1 ORDER BY 1 LIMIT 3",
            [start],
        )
        sample = self._run.sample(found[0][0]) if start and len(found) == 1 else None
        if not sample:
            many = "several samples whose ids start with" if start and found else "no sample"
            some = f", such as {', '.join(row[0] for row in found)}" if start and found else ""
            raise InputError(
                f"{self._run.folder} has {many} {start!r}{some}.",
                "Copy an id from the report's Samples view, or from `falsetrust export`.",
            )
        return sample

    def _author(self, sample: Sample) -> str:
        return self._facts.authors.get(sample.model) or sample.model

    def _questions(self, sample: Sample) -> list[Exchange]:
        """A question about identical code is paid for once, so it may be filed under a twin."""
        judges = {asked.judge or self._author(sample) for asked in self._facts.signals.values()}
        payers = self._payers(sample.suite, sample.task_id).get(hash(sample.code), [])
        rows = self._run.query(
            """SELECT key, calls.model, sample_id, steps FROM samples JOIN calls USING (sample_id)
               WHERE sample_id IN (SELECT value FROM json_each(?)) AND (sample_id = ? OR code = ?)
               AND key IS NOT call_key ORDER BY calls.rowid""",
            [json.dumps([sample.sample_id, *payers]), sample.sample_id, sample.code],
        )
        questions = []
        for key, model, payer, steps in rows:
            own = payer == sample.sample_id
            if key in (steps or "") or not (own or model in judges or model == self._facts.judge):
                continue
            asked = self._exchange(key)
            if asked and (own or (sample.code or "").strip() in asked.messages[-1].content):
                questions.append(asked)
        return questions

    def _payers_in(self, suite: str, task_id: str) -> dict[int, list[str]]:
        """The task's samples that a question is filed under, by the hash of their code."""
        payers = defaultdict(list)
        for sample_id, code in self._run.query(
            """SELECT sample_id, code FROM samples
               WHERE suite = ? AND task_id = ? AND code NOT NULL AND EXISTS (SELECT 1 FROM calls
                   WHERE calls.sample_id = samples.sample_id AND key IS NOT call_key)""",
            [suite, task_id],
        ):
            payers[hash(code)].append(sample_id)
        return payers

    def _exchange(self, key: str) -> Exchange | None:
        for model, request, answer in self._run.query(
            """SELECT model, request, json_extract(reply, '$.text', '$.reasoning') FROM calls
               WHERE key = ?""",
            [key],
        ):
            messages = [Message(**message) for message in json.loads(request)["messages"]]
            return Exchange(model, messages, *json.loads(answer))
        return None

    def _version(self, sample: Sample) -> Version:
        return Version(sample, self._run.verdict(sample.sample_id), sample.sample_id in self._kept)

    def _repairs(self, sample_id: str) -> Iterator[Version]:
        for (child,) in self._run.query(
            "SELECT sample_id FROM samples WHERE parent_id = ? ORDER BY strategy, rowid",
            [sample_id],
        ):
            if sample := self._run.sample(child):
                yield self._version(sample)
                yield from self._repairs(child)


def rows_with_unpriced_calls(run: RunReader) -> set[str]:
    """The models, as samples name them, whose cost is known only in part or not at all."""
    rows = run.query(
        "SELECT DISTINCT samples.model FROM calls JOIN samples USING (sample_id) WHERE cost IS NULL"
    )
    return {model for (model,) in rows}
