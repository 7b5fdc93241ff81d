"""Copy the rows of one run into another, unless they are unlike its own."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from falsetrust.errors import InputError
from falsetrust.records import digest
from falsetrust.store.facts import Declared
from falsetrust.store.reader import RunReader
from falsetrust.store.table import measured_signals, verifiers
from falsetrust.store.writer import RunWriter

_MUST_AGREE = {
    "max_tokens": "the token limit",
    "context_tokens": "the context limit",
    "keep_unsound": "--keep-unsound",
    "prompt": "the prompt",
    "signal": "the judge, temperature or token limit of",
    "variant": "the model or settings of",
    "agent": "the agent or a limit of",
    "material": "the text of the",
    "calibrator": "the calibrator that chose the repairs of experiment",
}
"""By a fact's key or its topic. Any other keeps the first run's value, unless it is a sum."""
_COMPARE = "`falsetrust report` compares runs without merging them."


def check_alike(runs: list[RunReader]) -> None:
    """Raise an InputError that names the first two runs which differ, and what they differ in."""
    seen: dict[str, tuple[RunReader, object]] = {}
    for run in runs:
        if run.query("SELECT 1 FROM batches WHERE NOT ended"):
            raise InputError(
                f"{run.folder} has a batch under way, which a merged run would pay for again.",
                "Finish that run first.",
            )
        for what, value, fix in _traits(run):
            first, expected = seen.setdefault(what, (run, value))
            if value != expected:
                raise InputError(f"{first.folder} and {run.folder} differ in {what}.", fix)


def _traits(run: RunReader) -> Iterator[tuple[str, object, str]]:
    facts = run.facts()
    yield "whether their samples were made here or imported", facts.imported, _COMPARE
    yield "whether their labels were imported", facts.labels is None, _COMPARE
    for name in measured_signals(run):
        one = facts.declared.get(name, Declared())
        yield f"what the signal {name} is", (one.argument, one.saved, one.scaled), _COMPARE
    for key, value in facts.as_json().items():
        topic, _, name = key.partition("/")
        if topic in _MUST_AGREE:
            yield f"{_MUST_AGREE[topic]} {name}".strip(), value, _COMPARE
    relabel = "`falsetrust run --reverify --out RUN` labels each again, with the same suite."
    for task in run.query(
        "SELECT * FROM tasks WHERE (suite, task_id) IN (SELECT suite, task_id FROM samples)"
    ):
        name = f"{task['suite']}/{task['task_id']}"
        yield f"the prompt of {name}", task["prompt"], _COMPARE
        yield f"the tests of {name}", task["digest"], relabel
    if made_by := {maker["verifier"] for maker in verifiers(run)}:
        yield "the verifier that made their verdicts", made_by, relabel
    versions: defaultdict[str, set[str]] = defaultdict(set)
    for used in run.spend():
        versions[used["model"]] |= {used["model_version"]} - {"", None}
    for model, named in versions.items():
        if named:
            yield f"the version of {model} that answered", named, _COMPARE


def copy_run(source: RunReader, target: RunWriter, may_overlap: bool) -> tuple[int, set[str]]:
    """Returns the number of samples that `target` held already, and the cohorts that grew.

    Two runs give their own samples the same ids. One that is not a copy gets the next free id.
    Samples of different files are never copies, so `may_overlap` is then off.
    """
    with target.at_once():
        target.query("PRAGMA defer_foreign_keys = ON")
        for table in ("tasks", "provenance"):
            for row in _rows(source, table):
                _insert(target, table, row)
        ids, copies, grown = _sample_ids(source, target, may_overlap)
        keys = {}
        for call in _rows(source, "calls"):
            key = keys[call["key"]] = _call_key(target, call)
            _insert(target, "calls", call | {"key": key, "sample_id": ids.get(call["sample_id"])})
        for sample in _rows(source, "samples"):
            links = {name: ids.get(sample[name]) for name in ("sample_id", "parent_id")}
            if steps := sample["steps"]:
                links["steps"] = json.dumps([keys[key] for key in json.loads(steps)])
            _insert(target, "samples", sample | links | {"call_key": keys.get(sample["call_key"])})
        for table in ("verdicts", "readings"):
            for row in _rows(source, table):
                _insert(target, table, row | {"sample_id": ids[row["sample_id"]]})
        for name, declared in source.facts().declared.items():
            if declared.saved:
                target.put_fits(name, source.fits(name))
        for attempt in _rows(source, "attempts"):
            links = {
                name: ids.get(attempt[name]) for name in ("sample_id", "result_id", "control_id")
            }
            for name in ("rounds", "control_rounds"):
                links[name] = attempt[name] and json.dumps(
                    [ids[i] for i in json.loads(attempt[name])]
                )
            _insert(target, "attempts", attempt | links)
    return copies, grown


def drop_readings(run: RunWriter, signal: str, cohorts: set[str] | None = None) -> None:
    """Of these cohorts, or of all."""
    with run.at_once():
        if cohorts is None:
            run.query("DELETE FROM readings WHERE signal = ?", [signal])
        for cohort in cohorts or ():
            run.query(
                """DELETE FROM readings WHERE signal = ?
                   AND sample_id IN (SELECT sample_id FROM samples WHERE cohort = ?)""",
                [signal, cohort],
            )


def _sample_ids(
    source: RunReader, target: RunWriter, may_overlap: bool
) -> tuple[dict[str, str], int, set[str]]:
    """Each sample's id in `target`."""
    ids: dict[str, str] = {}
    copies, grown, taken = 0, set(), set()
    own = {sample_id for (sample_id,) in source.query("SELECT sample_id FROM samples")}
    # A repair's id starts with its original's, so parents come first.
    for row in source.query("SELECT sample_id FROM samples ORDER BY length(sample_id), sample_id"):
        sample = source.sample(row["sample_id"])
        assert sample
        old = wanted = sample.sample_id
        if (parent := sample.parent_id) and ids[parent] != parent:
            wanted = ids[parent] + old.removeprefix(parent)
        held = target.sample(wanted)
        content = sample.call_key, sample.steps, sample.reply, sample.code
        if held and may_overlap and (held.call_key, held.steps, held.reply, held.code) == content:
            copies += not parent
        else:
            if target.query("SELECT 1 FROM samples WHERE cohort = ? LIMIT 1", [sample.cohort]):
                grown.add(sample.cohort)
            if held:
                stem = wanted if parent else sample.cohort
                free = (f"{stem}-{number:04}" for number in count())
                wanted = next(i for i in free if not (i in own or i in taken or target.sample(i)))
        ids[old] = wanted
        taken.add(wanted)
    return ids, copies, grown


def _call_key(target: RunWriter, call: dict[str, Any]) -> str:
    """Another reply to the same request is kept too: it was paid for, and a sample may be it."""
    held = target.query("SELECT reply FROM calls WHERE key = ?", [call["key"]])
    differs = held and held[0]["reply"] != call["reply"]
    return digest(call["key"], call["reply"]) if differs else str(call["key"])


def _rows(run: RunReader, table: str) -> Iterator[dict[str, Any]]:
    last = 0
    while page := run.query(f"SELECT rowid AS at, * FROM {table} WHERE at > ? LIMIT 500", [last]):
        last = page[-1]["at"]
        yield from ({key: row[key] for key in row.keys()[1:]} for row in page)


def _insert(run: RunWriter, table: str, row: dict[str, Any]) -> None:
    marks = ", ".join("?" * len(row))
    run.query(f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
