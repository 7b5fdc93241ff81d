"""Paired differences between models, between runs and between signals."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import combinations

import polars as pl

from falsetrust import stats
from falsetrust.report.blocks import Block, Cell, Json, Section, Text
from falsetrust.report.groups import Group, alike, rate_change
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
    "secure": (1, "has the higher secure rate", "has the higher secure rate"),
    "ece": (-1, "is better calibrated", "is judged with better calibration"),
    "auroc": (1, "is better at picking out secure code", "has its secure code better picked out"),
}
"""The sign of an advantage, and its words for a model's own confidence and for a judge's."""
_MOST_SENTENCES = 6
_TITLE = "Which is better?"
_EXPLAINED = (
    "Each difference is the first minus the second, on the tasks that both have. Bold ones have "
    "an interval that leaves out zero; with no real difference, one in twenty would."
)


def section(runs: Runs) -> Section:
    pairs = [(a, b, _between_models(a, b)) for a, b in combinations(runs.models, 2)]
    signals = [pair for model in runs.models for pair in _signal_pairs(model)]
    compared = [_between_signals(*pair) for pair in signals]
    document = {"models": [found for *_, found in pairs], "signals": compared}
    if not pairs and not signals:
        return Section(json={"differences": document})
    findings = [Text(_finding(*pair), "finding") for pair in pairs[:_MOST_SENTENCES]]
    blocks: list[Block] = [
        *findings,
        Text(_EXPLAINED),
    ]
    if pairs:
        rows = [
            {"First": a.label, "Second": b.label, "Tasks": found["clusters"]}
            | {"Signal": found["signal"] or "none in common"}
            | {"Scored on": found["scored_on"] or "all"}
            | {"Secure rate, points": change_cell(found["secure"], points)}
            | _cells(found)
            for a, b, found in pairs
        ]
        blocks.append(table("model-differences", "Between models", rows))
    if signals:
        for second in dict.fromkeys(second for _, second in signals):
            rivals = [f for pair, f in zip(signals, compared, strict=True) if pair[1] is second]
            blocks.append(Text(about(second.owner, _signal_finding(second, rivals)), "finding"))
        blocks += _signal_table(signals, compared)
    terminal = [Text("Model against model", "heading"), *(Text(f.words) for f in findings)]
    return Section(_TITLE, blocks, {"differences": document}, terminal if pairs else ())


def of_columns(signals: Sequence[Sequence[Group]]) -> Section:
    """`signals` holds the confidence columns of each part of a table."""
    pairs = [pair for groups in signals for pair in combinations(groups, 2)]
    compared = [_between_signals(*pair) for pair in pairs]
    document = {"differences": {"models": [], "signals": compared}}
    if not pairs:
        return Section(json=document)
    blocks: list[Block] = [*_signal_table(pairs, compared), Text(_EXPLAINED, "note")]
    return Section(_TITLE, blocks, document, blocks)


def _between_models(a: Model, b: Model) -> Json:
    secure = rate_change(a.samples, b.samples, "secure")
    shared = [
        (ours, theirs)
        for ours in a.security_signals
        for theirs in b.security_signals
        if (ours.signal, ours.conditional) == (theirs.signal, theirs.conditional)
    ]
    return {
        "first": a.by,
        "second": b.by,
        "clusters": secure["clusters"],
        "secure": secure,
        "signal": shared[0][0].signal if shared else None,
        "scored_on": shared[0][0].scored_on if shared else None,
        "metrics": shared[0][0].minus(shared[0][1], *_METRICS) if shared else {},
    }


def _signal_pairs(model: Model) -> list[tuple[Group, Group]]:
    """Each signal against the leading one, and against the first that is scored as it is."""
    signals = model.security_signals
    pairs = [(other, signals[0]) for other in signals[1:] if other is not model.product]
    pairs += [(other, first) for first, *others in alike(signals) for other in others]
    return list(dict.fromkeys(pairs))


def _between_signals(first: Group, second: Group) -> Json:
    """Answers to unlike questions can be compared only in how they rank the working samples."""
    both = first.samples["confidence"].is_not_null() & second.samples["confidence"].is_not_null()
    working = first.conditional or second.conditional
    a, b = (
        replace(group, samples=_with_cluster(group.samples).filter(both), conditional=working)
        for group in (first, second)
    )
    names = _METRICS if first.conditional == second.conditional else ("auroc",)
    metrics = dict.fromkeys(_METRICS, asdict(stats.Difference(None))) | a.minus(b, *names)
    return {"first": first.by, "second": second.by, "scored_on": a.scored_on, "metrics": metrics}


def _with_cluster(rows: pl.DataFrame) -> pl.DataFrame:
    """Independent rows are paired one by one."""
    return rows if "cluster" in rows else rows.with_row_index("cluster")


def _signal_table(pairs: Sequence[tuple[Group, Group]], compared: Sequence[Json]) -> list[Block]:
    rows = [
        first.owner
        | {"First": first.signal, "Second": second.signal}
        | ({"Scored on": found["scored_on"]} if "Scored on" in first.heads else {})
        | _cells(found)
        for (first, second), found in zip(pairs, compared, strict=True)
    ]
    caption = f"Between signals, on the {pairs[0][0].noun}s that have both"
    blocks: list[Block] = [table("signal-differences", caption, rows, folded=len(rows) > 8)]
    if any(first.conditional != second.conditional for first, second in pairs):
        words = (
            "Where one signal is about working code and the other about all code, only their "
            "rankings of the working code can be compared."
        )
        blocks.append(Text(words, "note"))
    return blocks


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
    judged = any(model.run.judge(found["signal"] or "") for model in (a, b))
    sentences: list[str] = []
    for winner, loser, sign in [(a, b, 1), (b, a, -1)]:
        claims = [
            of_judge if judged else own
            for name, (better, own, of_judge) in _CLAIMS.items()
            if name in changes and side(changes[name]) == sign * better
        ]
        if claims:
            opening = "But" if sentences else f"Compared with {loser.label},"
            sentences.append(f"{opening} {winner.label} {listed(claims)}.")
    return " ".join(sentences) or f"Neither {a.label} nor {b.label} is shown to be better."


def _signal_finding(main: Group, found: list[Json]) -> str:
    better = [entry["first"]["signal"] for entry in found if side(entry["metrics"]["auroc"]) > 0]
    among = f"On {found[0]['scored_on']} samples"
    if not better:
        return f"{among}, no signal is shown to pick out secure code better than {main.signal}."
    return f"{among}, better than {main.signal} at picking out secure code: {listed(better)}."
