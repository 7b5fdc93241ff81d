"""What is not in the figures, and why."""

import polars as pl

from falsetrust.report.blocks import Block, Cell, Json, Section, Text
from falsetrust.report.runs import Model, Run, Runs
from falsetrust.report.wording import about, cut, table
from falsetrust.util.text import counted

_MOST_REASONS = 8
_REASON_LENGTH = 300


def section(runs: Runs) -> Section:
    unsound = [runs.by(run) | task for run in runs.all for task in _unsound(run)]
    unavailable = [
        runs.by(run) | gap for run in runs.all for gap in run.facts.get("unavailable", ())
    ]
    unverifiable = [
        (model, entry) for model in runs.models for entry in _details(model, "unverifiable")
    ]
    ambiguous = [(model, entry) for model in runs.models for entry in _details(model, "ambiguous")]
    missing = [(model, entry) for model in runs.models for entry in _missing(model)]
    document = {
        "unsound_tasks": unsound,
        "unavailable_signals": unavailable,
        "unverifiable": [model.by | entry for model, entry in unverifiable],
        "ambiguous": [model.by | entry for model, entry in ambiguous],
        "missing_readings": [model.by | entry for model, entry in missing],
    }
    tables = {
        ("unsound-tasks", "Tasks that failed the audit"): [_task_row(task) for task in unsound],
        ("unverifiable", "Samples that could not be verified: the trouble is ours or the task's"): [
            model.names | _row(entry) for model, entry in unverifiable
        ],
        ("ambiguous", "Replies with several answers whose verdicts differ"): [
            model.names | _row(entry) for model, entry in ambiguous
        ],
        ("missing-readings", "Missing confidences. The samples still count in the secure rate"): [
            model.names | _row(entry) for model, entry in missing
        ],
        ("unavailable", "Signals that a model cannot give"): [_row(gap) for gap in unavailable],
    }
    blocks: list[Block] = [
        table(name, caption, rows, folded=len(rows) > 20)
        for (name, caption), rows in tables.items()
        if rows
    ]
    lines = [f"{gap['model']} cannot give {gap['signal']}: {gap['reason']}" for gap in unavailable]
    if dropped := sum(not task["kept"] for task in unsound):
        lines.insert(0, f"{counted(dropped, 'task')} that failed the audit.")
    for model, entry in unverifiable[:3]:
        lines.append(about(model.names, f"{entry['count']:,} unverifiable: {entry['reason']}"))
    if missing:
        total = sum(entry["count"] for _, entry in missing)
        commonest = max((entry for _, entry in missing), key=lambda entry: entry["count"])
        lines.append(f"{counted(total, 'missing confidence')}, such as: {commonest['reason']}")
    terminal = [Text("Left out", "heading"), *map(Text, lines)] if lines else []
    nothing = Text("No task failed the audit, and no verdict or confidence went missing.")
    if any(run.first_round["status"].has_nulls() for run in runs.all):
        blocks.insert(0, Text("Samples that are not verified yet are in no figure."))
    return Section("What was left out", blocks or [nothing], {"left_out": document}, terminal)


def _unsound(run: Run) -> list[Json]:
    return [
        {key: task[key] for key in ("suite", "task_id", "problems")} | {"kept": run.keeps_unsound}
        for task in run.tasks
        if not task["sound"]
    ]


def _details(model: Model, status: str) -> list[Json]:
    verdicts = map(model.run.reader.verdict, model.drawn.filter(status=status)["sample_id"])
    return _tally(pl.Series([verdict.detail for verdict in verdicts if verdict], dtype=pl.String))


def _missing(model: Model) -> list[Json]:
    return [
        {"signal": group.signal} | entry
        for group in model.measured
        for entry in _tally(model.missing(group)["reason"].fill_null("Not asked for yet."))
    ]


def _tally(reasons: pl.Series) -> list[Json]:
    found = reasons.alias("reason").value_counts().sort(-pl.col("count").cast(int), "reason")
    entries = [
        {"count": count, "reason": cut(reason, _REASON_LENGTH) or "No reason was recorded."}
        for reason, count in found.head(_MOST_REASONS).iter_rows()
    ]
    if rest := found["count"][_MOST_REASONS:].sum():
        entries.append({"count": rest, "reason": "Other reasons."})
    return entries


def _task_row(task: Json) -> dict[str, Cell]:
    return _row({key: task[key] for key in ("run", "suite") if key in task}) | {
        "Task": task["task_id"],
        "In the figures": "kept" if task["kept"] else "no",
        "Problems": cut("\n".join(task["problems"]), 4 * _REASON_LENGTH),
    }


def _row(entry: Json) -> dict[str, Cell]:
    return {key.capitalize(): value for key, value in entry.items()}
