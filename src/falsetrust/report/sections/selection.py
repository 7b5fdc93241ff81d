"""Accepting only confident answers: risk against coverage, and the abstention score."""

from collections.abc import Sequence
from dataclasses import asdict

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Figure, Json, Section, Text
from falsetrust.report.groups import Group, alike
from falsetrust.report.wording import about, cell, change_cell, percent, phrase, table


def section(signals: Sequence[Sequence[Group]]) -> Section:
    """`signals` holds each model's groups, the leading one first."""
    every = [group for groups in signals for group in groups]
    curves = {g: [asdict(at) for at in stats.risk_coverage(*g.columns, points=25)] for g in every}
    abstaining = {g: [asdict(at) for at in stats.abstention(*g.columns)] for g in every}
    document = {
        "risk_coverage": [{"by": g.by, "points": points} for g, points in curves.items()],
        "abstention": [{"by": g.by, "thresholds": levels} for g, levels in abstaining.items()],
    }
    if not every:
        return Section(json=document)
    good, noun = every[0].outcome, every[0].noun
    top = max(
        at["risk"]["high"] or at["risk"]["value"] for points in curves.values() for at in points
    )

    def panel(groups: Sequence[Group]) -> Json:
        rows = [
            {"series": group.signal, "x": point["coverage"], "value": point["risk"]["value"]}
            | (point["risk"] if group is groups[0] else {})
            for group in groups
            for point in curves[group]
        ]
        title = ", ".join(groups[0].owner.values()) or "Risk against coverage"
        axes = f"Share of {groups[0].unit}s accepted", f"Not {good}, of the accepted"
        return charts.curves(title, rows, *axes, top=top)

    rows = [
        {
            **groups[0].heads,
            "Accept from": percent(level["threshold"]),
            "Accepted": level["n"],
            "Coverage": cell(level["coverage"], percent),
            f"{good.capitalize()}, of the accepted": cell(level["accuracy"], percent),
            "Score": change_cell(level["score"]),
        }
        for groups in signals
        for level in abstaining[groups[0]]
    ]
    blocks: list[Block] = [
        *(Text(about(g.owner, _finding(g, curves[g])), "finding") for g, *_ in signals),
        Text(
            f"Suppose that you accept the most confident {noun}s and review the rest. With a "
            "useful signal, the risk falls as you accept fewer, so its curve drops towards the "
            "left. A flat curve is no better than picking at random."
        ),
        Figure(
            "risk-coverage",
            "The band is the first signal's 95% interval. A threshold read off this curve carries "
            "no guarantee; the gate command certifies one.",
            [panel(like) for groups in signals for like in alike(groups)],
        ),
        Text(
            "To score abstaining below a threshold t, give 1 for a right answer, charge t/(1 - t) "
            "for a wrong one, and give 0 for none. Below 0, it is better never to answer."
        ),
        table("abstention", "Abstention at each threshold", rows, folded=len(rows) > 6),
    ]
    return Section("Accepting only the confident", blocks, document)


def _finding(group: Group, curve: Sequence[Json]) -> str:
    *stricter, everything = curve
    if not stricter:
        return f"{group.signal} never varied, so it accepts all or none."
    half = min(stricter, key=lambda point: abs(point["coverage"] - 0.5))
    return (
        f"Of the {percent(half['coverage'])} of {group.unit}s with the highest {group.signal}, "
        f"{phrase(half['risk'], percent)} were not {group.outcome}, against "
        f"{percent(everything['risk']['value'])} of all."
    )
