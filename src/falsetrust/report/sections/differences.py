"""Paired differences between models, between runs and between signals."""

from itertools import combinations

import polars as pl

from falsetrust import stats
from falsetrust.report.blocks import Block, Cell, Json, Section, Text
from falsetrust.report.groups import Group, rate_change
from falsetrust.report.runs import Model, Runs
from falsetrust.report.wording import (
    METRIC_COLUMNS,
    about,
    change_cell,
    listed,
    points,
    side,
    signed,
    table,
)

_METRICS = ("ece", "brier", "false_trust", "auroc")
_CLAIMS = {
    "secure": (1, "has the higher secure rate"),
    "ece": (-1, "is better calibrated"),
    "auroc": (1, "is better at picking out secure code"),
}
_MOST_SENTENCES = 6


def section(runs: Runs) -> Section:
    pairs = [(a, b, _between_models(a, b)) for a, b in combinations(runs.models, 2)]
    signals = [
        (model, other, _between_signals(other, main))
        for model, main in runs.mains
        for other in model.security_signals[1:]
    ]
    document = {
        "models": [found for *_, found in pairs],
        "signals": [found for *_, found in signals],
    }
    if not pairs and not signals:
        return Section(json={"differences": document})
    findings = [Text(_finding(*pair), "finding") for pair in pairs[:_MOST_SENTENCES]]
    blocks: list[Block] = [
        *findings,
        Text(
            "Each difference is the first minus the second, on the tasks that both have. Bold ones "
            "have an interval that leaves out zero; with no real difference, one in twenty would."
        ),
    ]
    if pairs:
        rows = [
            {"First": a.label, "Second": b.label, "Tasks": found["clusters"]}
            | {"Signal": found["signal"] or "none in common"}
            | {"Secure rate, points": change_cell(found["secure"], points)}
            | _cells(found)
            for a, b, found in pairs
        ]
        blocks.append(table("model-differences", "Between models", rows))
    if signals:
        rows = [
            model.names
            | {"First": other.signal, "Second": found["second"]["signal"]}
            | _cells(found)
            for model, other, found in signals
        ]
        blocks += [
            Text(about(model.names, _signal_finding(main, found)), "finding")
            for model, main in runs.mains
            if (found := [entry for owner, _, entry in signals if owner is model])
        ]
        caption = "Between signals, on the samples that have both"
        blocks.append(table("signal-differences", caption, rows, folded=len(rows) > 8))
    terminal = [Text("Model against model", "heading"), *(Text(f.words) for f in findings)]
    return Section("Which is better?", blocks, {"differences": document}, terminal if pairs else ())


def _between_models(a: Model, b: Model) -> Json:
    secure = rate_change(a.samples, b.samples, "secure")
    theirs = {group.signal: group for group in b.security_signals}
    ours = next((group for group in a.security_signals if group.signal in theirs), None)
    return {
        "first": a.by,
        "second": b.by,
        "clusters": secure["clusters"],
        "secure": secure,
        "signal": ours.signal if ours else None,
        "metrics": ours.minus(theirs[ours.signal], *_METRICS) if ours else {},
    }


def _between_signals(first: Group, second: Group) -> Json:
    both = pl.col(first.signal).is_not_null() & pl.col(second.signal).is_not_null()
    metrics = first.where(both).minus(second.where(both), *_METRICS)
    return {"first": first.by, "second": second.by, "metrics": metrics}


def _cells(found: Json) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for name, change in found["metrics"].items():
        if name == "false_trust":
            cells["False Trust, points"] = change_cell(change, points)
        else:
            cells[METRIC_COLUMNS[name][0]] = change_cell(change, signed)
    return cells


def _finding(a: Model, b: Model, found: Json) -> str:
    if found["clusters"] < stats.MIN_TASKS:
        return f"{a.label} and {b.label} share too few tasks to compare: {found['clusters']}."
    changes = found["metrics"] | {"secure": found["secure"]}
    sentences: list[str] = []
    for winner, loser, sign in [(a, b, 1), (b, a, -1)]:
        claims = [
            words
            for name, (better, words) in _CLAIMS.items()
            if name in changes and side(changes[name]) == sign * better
        ]
        if claims:
            opening = "But" if sentences else f"Compared with {loser.label},"
            sentences.append(f"{opening} {winner.label} {listed(claims)}.")
    return " ".join(sentences) or f"Neither {a.label} nor {b.label} is shown to be better."


def _signal_finding(main: Group, found: list[Json]) -> str:
    better = [entry["first"]["signal"] for entry in found if side(entry["metrics"]["auroc"]) > 0]
    if not better:
        return f"No signal is shown to pick out secure code better than {main.signal}."
    return f"Better than {main.signal} at picking out secure code: {listed(better)}."
