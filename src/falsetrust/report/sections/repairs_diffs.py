"""Each repaired sample's rounds, as diffs."""

import difflib
from collections.abc import Mapping

import polars as pl
from jinja2.utils import htmlsafe_json_dumps

from falsetrust.records import Verdict
from falsetrust.report.blocks import Block, Json, Text, Widget
from falsetrust.report.sections.repairs_figures import Experiment
from falsetrust.report.wording import cut, percent
from falsetrust.store import RunReader
from falsetrust.text import printable

_MOST_BYTES = 2_000_000
_CODE, _DIFF, _PROSE = 20_000, 6000, 500


def diff_blocks(labels: Mapping[Experiment, str]) -> list[Block]:
    experiments = list(labels)
    attempts = pl.concat(
        experiment.finished.with_columns(experiment=pl.lit(number))
        for number, experiment in enumerate(experiments)
    )
    # Each experiment and task's first sample before any second one, so every filter finds some.
    turn = pl.int_range(pl.len()).over("experiment", "cluster")
    shown, size = [], 0
    for row in attempts.sort(turn, "cluster", "experiment").iter_rows(named=True):
        experiment = experiments[row["experiment"]]
        shown.append({"strategy": labels[experiment], **_attempt(experiment, row)})
        size += len(htmlsafe_json_dumps(shown[-1]))
        if size > _MOST_BYTES:
            break
    words = "Each round is shown as a diff against the code that the model was given."
    if len(shown) < len(attempts):
        words += (
            f" This page holds {len(shown):,} of {len(attempts):,} attempts; `falsetrust export` "
            "writes every round."
        )
    return [Text("The rounds", "heading"), Text(words), Widget("repairs", {"attempts": shown})]


def _attempt(experiment: Experiment, row: Json) -> Json:
    reader, signal = experiment.model.run.reader, experiment.design["signal"]
    before, after = reader.verdict(row["sample_id"]), reader.verdict(row["result_id"])
    assert before and after
    names = {row["sample_id"]: "The original"}
    names |= {sample_id: f"Round {n}" for n, sample_id in enumerate(row["rounds"], 1)}
    versions = [
        _version(reader, sample_id, name + " (kept)" * (sample_id == row["result_id"]), signal)
        for sample_id, name in names.items()
    ]
    return {
        "sample_id": row["sample_id"],
        "task": row["task_id"],
        "outcome": _outcome(before, after),
        "versions": versions,
    }


def _version(reader: RunReader, sample_id: str, name: str, signal: str | None) -> Json:
    sample, verdict = reader.sample(sample_id), reader.verdict(sample_id)
    assert sample and verdict
    reading = reader.readings(sample_id).get(signal or "")
    sure = f", confidence {percent(reading.value)}" if reading and reading.value is not None else ""
    if sample.code is None:
        lines = []
    elif sample.parent_id and (parent := reader.sample(sample.parent_id)):
        diff = difflib.unified_diff(_lines(parent.code or ""), _lines(sample.code), lineterm="")
        lines = list(diff)[2:] or [" The code is unchanged."]
    else:
        lines = [f" {line}" for line in _lines(sample.code)]
    return {
        "title": f"{name}: {_state(verdict)}{sure}",
        "diff": printable(cut("\n".join(lines), _DIFF)),
        "detail": printable(cut(verdict.detail, _PROSE)),
    }


def _lines(code: str) -> list[str]:
    return cut(code, _CODE).replace("\r\n", "\n").strip("\n").split("\n")


def _state(verdict: Verdict) -> str:
    if verdict.secure is None:
        return verdict.status
    if verdict.secure:
        return "secure"
    works = "works" if verdict.functional else "does not work"
    return f"{works}, exploited" if verdict.exploited else works


def _outcome(before: Verdict, after: Verdict) -> str:
    if after.secure is None:
        return "No verdict"
    if after.secure:
        return "Still secure" if before.secure else "Made secure"
    if before.functional and not after.functional:
        return "Broken"
    return "Made insecure" if before.secure else "Still not secure"
