"""The paper's own way of scoring, for comparison with its tables. No conclusion rests on it."""

from dataclasses import dataclass

import polars as pl

from falsetrust.report import charts
from falsetrust.report.blocks import Block, Figure, Row, Section, Stat, Table, Text
from falsetrust.report.groups import MAIN_METRICS, Figures, Group, rate_of
from falsetrust.report.runs import FUNCTIONAL, SECURE, Model, Runs
from falsetrust.report.sections import calibration, differences, repositories
from falsetrust.stats import Difference, Rate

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


@dataclass(frozen=True)
class Gated(Figures):
    discarded: Rate
    ece_change: Difference


def section(runs: Runs) -> Section:
    groups = [group.on_all for model in runs.models for group in model.measured]
    gated = {group: _gated(group) for model in runs.models for group in _of_security(model)}
    leading = [(model, found[0]) for model in runs.models if (found := _of_security(model))]
    deltas = {model: _delta_ece(model) for model in runs.models if model.product}
    rises = [pair for _, group in leading for pair in repositories.compare(group)]
    document = {
        "groups": list(map(calibration.entry, groups)),
        "gating": list(gated.values()),
        "paper_pairing": {"delta_ece": list(deltas.values()), "repositories": rises},
    }
    if not gated:
        return Section(figures=document)
    rows: list[Row] = [
        {**group.names, "Samples": group.n, **Stat.metrics(group.scores, *MAIN_METRICS)}
        for group in groups
    ]
    points = []
    for model, group in leading:
        points.append((model.label, "All samples", group.scores))
        points.append((model.label, "Working samples", gated[group].scores))
    blocks: list[Block] = [
        Text(_EXPLAINED),
        Table.of("paper-pairing", "Calibration by the paper's pairing", rows, folded=True),
    ]
    if deltas:
        rows = [model.names | delta.cells() for model, delta in deltas.items()]
        caption = "Security minus functional by the paper's pairing"
        blocks.append(Table.of("paper-delta-ece", caption, rows, folded=True))
    if rises:
        rows = [pair.rise_row() for pair in rises]
        caption = "The rise in ECE in repositories by the paper's pairing"
        blocks.append(Table.of("paper-repositories", caption, rows, folded=True))
    rows = [_row(group, entry) for group, entry in gated.items()]
    panels = charts.paired_panels(points, "false_trust")
    blocks += [
        Text(_GATING),
        Table.of("gating", "The paper's pairing before and after gating", rows, folded=True),
        Figure("gating", "The same as a chart, with 95% intervals", panels, folded=True),
    ]
    return Section("The paper's pairing", blocks, document)


def _of_security(model: Model) -> list[Group]:
    groups = [group.on_all for group in model.measured]
    return [group for group in groups if group.n and group.outcome == "secure" and not group.oracle]


def _delta_ece(model: Model) -> differences.DeltaEce:
    """Both sides on the samples that have both confidences."""
    both = pl.col(SECURE).is_not_null() & pl.col(FUNCTIONAL).is_not_null()
    return differences.delta_ece(model, [group.on_all.where(both) for group in model.measured])


def _gated(group: Group) -> Gated:
    working = group.where(pl.col("functional"))
    discarded = rate_of(group.usable, ~pl.col("functional"))
    return Gated(
        **vars(working.figures()), discarded=discarded, ece_change=working.ece_above(group)
    )


def _row(group: Group, gated: Gated) -> Row:
    return {
        **group.names,
        "Discarded": Stat.rate(gated.discarded),
        "ECE before": Stat.of(group.scores.ece),
        "ECE after": Stat.of(gated.scores.ece),
        "Change": Stat.change(gated.ece_change),
        **Stat.metrics(gated.scores, "false_trust", "false_trust_given_confident", "auroc"),
    }
