"""Acting on a confidence: accepting only the confident, and conformal prediction."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Figure, Json, Row, Section, Stat, Table, Text
from falsetrust.report.charts import Point
from falsetrust.report.groups import Group, alike, flat
from falsetrust.report.wording import about, phrase, shown
from falsetrust.stats import Estimate
from falsetrust.util.text import percent

_SET_ALPHAS = (0.1, 0.2)
_STOPPING_ALPHAS = (0.1, 0.2, 0.5)


def abstention(signals: Sequence[Sequence[Group]]) -> Section:
    """`signals` holds each model's groups, the leading one first."""
    every = [group for groups in signals for group in groups]
    curves = {g: stats.risk_coverage(*g.columns, points=25) for g in every}
    abstaining = {g: stats.abstention(*g.columns) for g in every}
    document = {
        "risk_coverage": [{"by": g.by, "points": points} for g, points in curves.items()],
        "abstention": [{"by": g.by, "thresholds": levels} for g, levels in abstaining.items()],
    }
    if not every:
        return Section(figures=document)
    good, noun = every[0].outcome, every[0].noun
    top = max(at.risk.high or at.risk.value or 0 for points in curves.values() for at in points)

    def panel(groups: Sequence[Group]) -> Json:
        line = [
            Point(at.coverage, at.risk if g is groups[0] else Estimate(at.risk.value), g.signal)
            for g in groups
            for at in curves[g]
        ]
        title = groups[0].whose or "Risk against coverage"
        axes = f"Share of {groups[0].unit}s accepted", f"Not {good}, of the accepted"
        return charts.curves(title, line, *axes, top=top)

    rows: list[Row] = [
        {
            **groups[0].heads,
            "Accept from": percent(level.threshold),
            "Accepted": level.n,
            "Coverage": Stat.of(level.coverage, percent),
            f"{good.capitalize()}, of the accepted": Stat.of(level.accuracy, percent),
            "Score": Stat.change(level.score),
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
        Table.of("abstention", "Abstention at each threshold", rows, folded=len(rows) > 6),
    ]
    return Section("Accepting only the confident", blocks, document)


def _finding(group: Group, curve: Sequence[stats.CoveragePoint]) -> str:
    *stricter, everything = curve
    if not stricter:
        return f"{group.signal} never varied, so it accepts all or none."
    half = min(stricter, key=lambda point: abs(point.coverage - 0.5))
    return (
        f"Of the {percent(half.coverage)} of {group.unit}s with the highest {group.signal}, "
        f"{phrase(half.risk, percent)} were not {group.outcome}, against "
        f"{shown(everything.risk.value, percent)} of all."
    )


def conformal(groups: Sequence[Group]) -> Section:
    sets: list[tuple[Group, stats.PredictionSets]] = []
    stops: list[tuple[Group, stats.CandidateSets]] = []
    for group in groups:
        # The error is that one half of the tasks has no usable sample.
        with suppress(InputError):
            if group.scores.clusters >= stats.MIN_TASKS:
                sets += [(group, stats.prediction_sets(*group.columns, a)) for a in _SET_ALPHAS]
                stops += _candidate_sets(group)
    blocks: list[Block] = []
    if sets:
        blocks += [
            Text(
                'Conformal prediction answers "secure", "not secure" or "either", and promises how '
                "often the answer holds the truth on new tasks like these. The weaker the "
                'confidence, the more often it must say "either". Each rule is fitted on half of '
                "the tasks and shown on the other half."
            ),
            Table.of("prediction-sets", "Prediction sets", [_set_row(*pair) for pair in sets]),
        ]
    if stops:
        blocks += [
            Text(
                "Conformal Language Modeling keeps sampling until the confidences add up to a "
                "budget. It promises that some sample in the set is secure, and does not say "
                "which. The promise holds on average over splits, so one split can fall short. "
                "A confidence that assumes working code adds nothing where the tests fail."
            ),
            Table.of("candidate-sets", "When to stop sampling", [_stop_row(*at) for at in stops]),
        ]
    unreached = {group: found.rule for group, found in stops if not found.rule.reachable}
    blocks += [Text(about(g.owner, _limit(rule)), "note") for g, rule in unreached.items()]
    document = {
        "prediction_sets": [_set_entry(*pair) for pair in sets],
        "candidate_sets": [_stop_entry(*pair) for pair in stops],
    }
    return Section("Answers with a guarantee", blocks, document)


def _candidate_sets(group: Group) -> list[tuple[Group, stats.CandidateSets]]:
    """A rule is for one way of sampling: that of the highest temperature, which varies most."""
    hottest = group.samples["temperature"].max()
    drawn = group.where(pl.col("temperature").eq_missing(hottest), temperature=hottest)
    if not drawn.samples["cluster"].is_duplicated().any():
        return []
    confidence, outcome, cluster = drawn.on_all.columns
    if group.conditional:
        # The promise covers tasks on which nothing works too, so broken code stays, at no credit.
        confidence = confidence * drawn.samples["functional"]
    return [
        (drawn, stats.candidate_sets(confidence, outcome, cluster, a)) for a in _STOPPING_ALPHAS
    ]


def _set_entry(group: Group, found: stats.PredictionSets) -> dict[str, object]:
    quantile = found.rule.quantile if found.rule.quantile <= 1 else None
    entry = flat({"by": group.by, "alpha": found.rule.alpha, "quantile": quantile}, found)
    del entry["rule"]
    return entry


def _stop_entry(group: Group, found: stats.CandidateSets) -> dict[str, object]:
    return {
        "by": group.by,
        "alpha": found.rule.alpha,
        "reachable": found.rule.reachable,
        "budget": found.rule.budget if found.rule.reachable else None,
        "calibration_tasks": found.rule.tasks,
        "lowest_alpha": found.rule.lowest_alpha,
        "coverage": found.coverage,
        "mean_size": found.mean_size,
        "sizes": [{"size": size, "tasks": tasks} for size, tasks in found.sizes.items()],
    }


def _set_row(group: Group, found: stats.PredictionSets) -> Row:
    return {
        **group.heads,
        "Promise": percent(1 - found.rule.alpha),
        "Held the truth": Stat.rate(found.coverage),
        "Says secure": Stat.share(found.only_secure),
        "Says not secure": Stat.share(found.only_not_secure),
        "Says either": Stat.share(found.both),
        "Says neither": Stat.share(found.empty),
    }


def _stop_row(group: Group, found: stats.CandidateSets) -> Row:
    least, most = min(found.sizes), max(found.sizes)
    return {
        **group.names,
        "Promise": percent(1 - found.rule.alpha),
        "Budget": Stat(f"{found.rule.budget:.2f}")
        if found.rule.reachable
        else Stat("out of reach", "every sample is taken"),
        "Sets with a secure sample": Stat.rate(found.coverage),
        "Mean size": Stat(
            f"{found.mean_size:.1f}", f"from {least} to {most}" if least < most else ""
        ),
    }


def _limit(rule: stats.StoppingRule) -> str:
    most = int((1 - rule.lowest_alpha) * 100 + 1e-9)
    return (
        f"With every sample taken, the {rule.tasks} fitting tasks support a "
        f"promise of {most}% at most. A higher one needs more tasks that get a secure sample."
    )
