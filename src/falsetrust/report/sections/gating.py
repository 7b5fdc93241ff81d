"""Execution gating: the figures on the samples that pass their functional tests."""

import polars as pl

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Json, Section, Text
from falsetrust.report.groups import Group, rate_of
from falsetrust.report.runs import Runs
from falsetrust.report.wording import (
    about,
    cell,
    change_cell,
    decimal,
    metric_cells,
    out_of,
    percent,
    phrase,
    rate_cell,
    side,
    signed,
    table,
)


def section(runs: Runs) -> Section:
    found = {group: _gated(group) for group in runs.security_signals}
    document = {"gating": list(found.values())}
    if not found:
        return Section(json=document)
    leading = [group for _, group in runs.mains]
    points = []
    for model, group in runs.mains:
        points.append((model.label, "All samples", group.figures(stats.METRICS)))
        points.append((model.label, "Working samples", found[group]))
    blocks: list[Block] = [
        *(Text(about(group.owner, _finding(found[group])), "finding") for group in leading),
        Text(
            "A team runs its own tests before anyone reviews security. Execution gating does the "
            "same: it discards the samples that fail the functional tests, and scores the rest."
        ),
        Figure(
            "gating",
            "Before and after gating. Lines are 95% intervals.",
            charts.paired_panels(points, "false_trust"),
        ),
        table("gating", "After gating", [_row(group, found[group]) for group in leading]),
    ]
    if others := [_row(group, gated) for group, gated in found.items() if group not in leading]:
        blocks.append(table("gating-other", "The other signals after gating", others, folded=True))
    return Section("Does it help to run the tests first?", blocks, document)


def _gated(group: Group) -> Json:
    working = group.where(pl.col("functional"))
    return working.figures() | {
        "discarded": rate_of(group.usable.with_columns(failed=~pl.col("functional")), "failed"),
        "ece_change": working.minus(group, "ece", shared_only=False)["ece"],
    }


def _row(group: Group, gated: Json) -> dict[str, Cell]:
    return {
        **group.names,
        "Discarded": rate_cell(gated["discarded"]),
        "ECE before": cell(group.scores.ece.as_json()),
        "ECE after": cell(gated["metrics"]["ece"]),
        "Change": change_cell(gated["ece_change"]),
        **metric_cells(gated, "false_trust", "false_trust_given_confident", "auroc"),
    }


def _finding(gated: Json) -> str:
    discarded, change = gated["discarded"], gated["ece_change"]
    if not gated["n"]:
        return "No sample with a confidence worked, so the tests discard them all."
    if not discarded["events"]:
        return "Every sample with a confidence worked, so the tests change nothing."
    effect = {-1: "improves calibration", 1: "worsens calibration", 0: "is not shown to help"}
    return (
        f"Discarding the {out_of(discarded)} samples that fail ({percent(discarded['value'])}) "
        f"{effect[side(change)]}: ECE goes from {decimal(change['second'])} to "
        f"{decimal(change['first'])}, a change of {phrase(change, signed)}."
    )
