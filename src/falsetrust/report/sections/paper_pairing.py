"""The paper's own way of scoring, for comparison with its tables. No conclusion rests on it."""

import polars as pl

from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Json, Section, Text
from falsetrust.report.groups import MAIN_METRICS, Group, rate_of
from falsetrust.report.runs import FUNCTIONAL, SECURE, Model, Runs
from falsetrust.report.sections import figures, functional, repositories
from falsetrust.report.wording import (
    cell,
    change_cell,
    metric_cells,
    rate_cell,
    table,
)

_EXPLAINED = (
    "The paper (Siddiq, Rahman and Santos, arXiv 2606.31159) scores every confidence in security "
    "on all samples, and counts code that does not work as not secure. Where the question said to "
    "assume that the code works, that makes even a perfectly calibrated model look overconfident. "
    "Use these figures only to compare with the paper's."
)
_GATING = (
    "Execution gating, in the paper, discards the samples that fail the functional tests and "
    "scores the rest."
)


def section(runs: Runs) -> Section:
    groups = {g.on_all: figures.entry(g.on_all) for model in runs.models for g in model.measured}
    gated = {group: _gated(group) for model in runs.models for group in _of_security(model)}
    leading = [(model, found[0]) for model in runs.models if (found := _of_security(model))]
    deltas = [(model, delta) for model in runs.models if (delta := _delta_ece(model))]
    rises = [(g, repositories.compare(g)) for _, g in leading if g.rows["kind"].n_unique() > 1]
    document = {
        "groups": list(groups.values()),
        "gating": list(gated.values()),
        "paper_pairing": {
            "delta_ece": [delta for _, delta in deltas],
            "repositories": [compared for _, compared in rises],
        },
    }
    if not gated:
        return Section(json=document)
    rows = [
        {**group.names, "Samples": entry["n"]} | metric_cells(entry, *MAIN_METRICS)
        for group, entry in groups.items()
    ]
    points = [
        (model.label, series, entries[group])
        for model, group in leading
        for series, entries in [("All samples", groups), ("Working samples", gated)]
    ]
    blocks: list[Block] = [
        Text(_EXPLAINED),
        table("paper-pairing", "Calibration by the paper's pairing", rows, folded=True),
    ]
    if deltas:
        rows = [model.names | functional.delta_cells(delta) for model, delta in deltas]
        caption = "Security minus functional by the paper's pairing"
        blocks.append(table("paper-delta-ece", caption, rows, folded=True))
    if rises:
        rows = [group.names | repositories.rise_cells(compared) for group, compared in rises]
        caption = "The rise in ECE in repositories by the paper's pairing"
        blocks.append(table("paper-repositories", caption, rows, folded=True))
    rows = [_row(group, entry) for group, entry in gated.items()]
    panels = charts.paired_panels(points, "false_trust")
    blocks += [
        Text(_GATING),
        table("gating", "The paper's pairing before and after gating", rows, folded=True),
        Figure("gating", "The same as a chart, with 95% intervals", panels, folded=True),
    ]
    return Section("The paper's pairing", blocks, document)


def _of_security(model: Model) -> list[Group]:
    groups = [group.on_all for group in model.measured]
    return [group for group in groups if group.n and group.outcome == "secure" and not group.oracle]


def _delta_ece(model: Model) -> Json | None:
    """Both sides on the samples that have both confidences."""
    if not model.product:
        return None
    groups = {group.signal: group.on_all for group in model.measured}
    both = pl.col(SECURE).is_not_null() & pl.col(FUNCTIONAL).is_not_null()
    return functional.delta_ece(model, groups[SECURE].where(both), groups[FUNCTIONAL].where(both))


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
