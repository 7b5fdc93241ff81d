"""Paired differences: between models or runs, between signals, and security minus functional."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import FEW, Block, Cell, Figure, Row, Section, Stat, Table, Text
from falsetrust.report.groups import By, Figures, Group, alike, flat, on_shared_rows
from falsetrust.report.ranking import PAIRED_METRICS, ModelPair, between
from falsetrust.report.runs import FUNCTIONAL, SECURE, Model, Runs
from falsetrust.report.wording import (
    COLUMNS,
    about,
    listed,
    phrase,
    points,
    shown,
    side,
    signed,
    span,
)
from falsetrust.stats import Difference

_CLAIMS = {
    "secure": (1, "secure rate", "a higher secure rate"),
    "ece": (-1, "ECE", "a lower ECE"),
    "brier": (-1, "Brier score", "a lower Brier score"),
    "false_trust": (-1, "False Trust", "less False Trust"),
    "auroc": (1, "AUROC", "a higher AUROC"),
}
"""The sign of an advantage, the measure's name, and the advantage in words."""
_NONE = Difference(None)
_TITLE = "Which is better?"
_EXPLAINED = (
    "Each difference is the first minus the second, on the tasks that both have. Bold ones have "
    "an interval that leaves out zero; with no real difference, one in twenty would."
)


@dataclass(frozen=True)
class SignalPair:
    first: Group
    second: Group
    scored_on: str
    metrics: dict[str, Difference]


@dataclass(frozen=True)
class DeltaEce:
    by: By
    security: Figures
    functional: Figures
    difference: Difference

    def cells(self) -> dict[str, Cell]:
        return {
            "ECE, security": Stat.of(self.security.scores.ece),
            "ECE, works": Stat.of(self.functional.scores.ece),
            "\N{GREEK CAPITAL LETTER DELTA}ECE": Stat.change(self.difference),
        }


def between_models(pairs: Sequence[ModelPair]) -> Section:
    if not pairs:
        return Section()
    findings = [Text(_finding(pair), "finding") for pair in pairs]
    table = Table.of("model-differences", "Between models", list(map(_model_row, pairs)))
    terminal = [Text("Model against model", "heading"), *(Text(f.words) for f in findings)]
    blocks: list[Block] = [Text(_EXPLAINED), *findings, table]
    return Section("Which model is better?", blocks, {}, terminal * (len(pairs) <= FEW))


def of_variants(runs: Runs) -> Section:
    """Each row of a model that has several, against the first of them in the study."""
    pairs = []
    for run in runs.all:
        order = [*run.facts.servers, *run.facts.variants]
        rows = {model.by["model"]: model for model in runs.models if model.run is run}
        firsts: dict[str, Model] = {}
        for row in (row for row in dict.fromkeys(order) if row in rows and not run.facts.imported):
            first = firsts.setdefault(run.facts.model_of(row), rows[row])
            if first is not rows[row]:
                pairs.append(between(rows[row], first))
    document = {"variants": [flat(pair, finding=_safer_or_surer(pair)) for pair in pairs]}
    if not pairs:
        return Section(figures=document)
    findings = [f"{pair.first.label}: {_safer_or_surer(pair)}" for pair in pairs]
    title = "Is a variant safer, or only surer?"
    table: list[Row] = [
        {
            "Variant": pair.first.label,
            "Against": pair.second.label,
            "Secure rate, points": Stat.change(pair.secure, points),
            "Confidence, points": Stat.change(pair.confidence, points),
            "ECE": Stat.change(pair.metrics.get("ece", _NONE)),
        }
        for pair in pairs
    ]
    blocks: list[Block] = [
        *(Text(words, "finding") for words in findings),
        Table.of("variants", "Each variant minus the model's first row, paired by task", table),
    ]
    return Section(title, blocks, document, [Text(title, "heading"), *map(Text, findings)])


def _safer_or_surer(pair: ModelPair) -> str:
    if pair.secure.low is None:
        return f"It shares too few tasks with {pair.second.label} to compare: {pair.clusters}."
    safer = {1: "safer", -1: "less safe", 0: "not shown to be safer"}[side(pair.secure)]
    words = f"Against {pair.second.label} it is {safer} ({_in_points(pair.secure, 'secure rate')})"
    if pair.confidence.low is None:
        return f"{words}."
    surer = {1: "surer", -1: "less sure", 0: "not shown to be surer"}[side(pair.confidence)]
    joint = "but" if (side(pair.secure) > 0) != (side(pair.confidence) > 0) else "and"
    return f"{words}, {joint} is {surer} ({_in_points(pair.confidence, 'mean confidence')})."


def _in_points(change: Difference, measure: str) -> str:
    return f"{measure} {span(change, points)} points"


def between_signals(runs: Runs, models: Sequence[ModelPair]) -> Section:
    signals = [_between_signals(*pair) for model in runs.models for pair in _signal_pairs(model)]
    document = {"differences": {"models": models, "signals": signals}}
    if not signals:
        return Section(figures=document)
    blocks: list[Block] = [Text(_EXPLAINED)]
    for main in dict.fromkeys(pair.second for pair in signals):
        rivals = [pair for pair in signals if pair.second is main]
        blocks.append(Text(about(main.owner, _signal_finding(main, rivals)), "finding"))
    return Section("Signal against signal", [*blocks, *_signal_table(signals)], document)


def of_columns(signals: Sequence[Sequence[Group]]) -> Section:
    """`signals` holds the confidence columns of each part of a table."""
    pairs = [_between_signals(*pair) for groups in signals for pair in combinations(groups, 2)]
    document = {"differences": {"models": [], "signals": pairs}}
    if not pairs:
        return Section(figures=document)
    blocks: list[Block] = [*_signal_table(pairs), Text(_EXPLAINED, "note")]
    return Section(_TITLE, blocks, document, blocks)


def _model_row(pair: ModelPair) -> Row:
    return {
        "First": pair.first.label,
        "Second": pair.second.label,
        "Tasks": pair.clusters,
        "Signal": pair.signal or "none in common",
        "Scored on": pair.scored_on or "all",
        "Secure rate, points": Stat.change(pair.secure, points),
        "Confidence, points": Stat.change(pair.confidence, points),
        **_cells(pair.metrics),
    }


def _signal_pairs(model: Model) -> list[tuple[Group, Group]]:
    """Each signal against the leading one, and against the first that is scored as it is."""
    signals = model.security_signals
    pairs = [(other, signals[0]) for other in signals[1:] if other is not model.product]
    pairs += [(other, first) for first, *others in alike(signals) for other in others]
    return list(dict.fromkeys(pairs))


def _between_signals(first: Group, second: Group) -> SignalPair:
    """Answers to unlike questions can be compared only in how they rank the working samples."""
    a, b = on_shared_rows(first, second)
    names = PAIRED_METRICS if first.conditional == second.conditional else ("auroc",)
    metrics = dict.fromkeys(PAIRED_METRICS, Difference(None)) | a.minus(b, *names)
    return SignalPair(first, second, a.scored_on, metrics)


def _signal_table(pairs: Sequence[SignalPair]) -> list[Block]:
    rows = [
        pair.first.owner
        | {"First": pair.first.signal, "Second": pair.second.signal}
        | ({"Scored on": pair.scored_on} if "Scored on" in pair.first.heads else {})
        | _cells(pair.metrics)
        for pair in pairs
    ]
    caption = f"Between signals, on the {pairs[0].first.noun}s that have both"
    blocks: list[Block] = [Table.of("signal-differences", caption, rows, folded=len(rows) > 8)]
    if any(pair.first.conditional != pair.second.conditional for pair in pairs):
        words = (
            "Where one signal is about working code and the other about all code, only their "
            "rankings of the working code can be compared."
        )
        blocks.append(Text(words, "note"))
    return blocks


def _cells(changes: Mapping[str, Difference]) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for name, change in changes.items():
        if name == "false_trust":
            cells["False Trust, points"] = Stat.change(change, points)
        else:
            cells[COLUMNS[name][0]] = Stat.change(change, signed)
    return cells


def _finding(pair: ModelPair) -> str:
    a, b, tasks = pair.first, pair.second, pair.clusters
    if tasks < stats.MIN_TASKS:
        return f"{a.label} and {b.label} share too few tasks to compare: {tasks}."
    changes = pair.metrics | {"secure": pair.secure}
    tested = {name: at for name, at in _CLAIMS.items() if changes.get(name, _NONE).low is not None}
    sentences: list[str] = []
    for winner, loser, sign in [(a, b, 1), (b, a, -1)]:
        claims = [
            words
            for name, (better, _, words) in tested.items()
            if side(changes[name]) == sign * better
        ]
        if claims:
            opening = "But" if sentences else f"Compared with {loser.label},"
            sentences.append(f"{opening} {winner.label} has {listed(claims)}.")
    if not sentences:
        measures = listed([measure for _, measure, _ in tested.values()], "or")
        sentences.append(f"{a.label} and {b.label} are not shown to differ in {measures}.")
    if pair.signal and any(model.run.judge(pair.signal) for model in (a, b)):
        sentences.append("The confidence is the judge's.")
    return " ".join(sentences)


def _signal_finding(main: Group, rivals: Sequence[SignalPair]) -> str:
    among = f"On {rivals[0].scored_on} samples"
    claims = [
        f"{'higher' if sign > 0 else 'lower'} for {listed(names)}"
        for sign in (1, -1)
        if (names := [p.first.signal for p in rivals if side(p.metrics["auroc"]) == sign])
    ]
    if not claims:
        return f"{among}, no signal is shown to differ from {main.signal} in AUROC."
    return f"{among} and against {main.signal}, AUROC is {', and '.join(claims)}."


def security_and_functional(runs: Runs) -> Section:
    products = {
        model: model.product.figures()
        for model in runs.models
        if model.product and model.samples[FUNCTIONAL].count()
    }
    deltas = {model: delta_ece(model, model.measured) for model in products}
    document = {"delta_ece": list(deltas.values()), "product": list(products.values())}
    if not deltas:
        return Section(figures=document)
    rows, pairings, points = [], [], []
    for model, delta in deltas.items():
        rows.append(model.names | delta.cells())
        points.append((model.label, "Is it secure?", delta.security.scores))
        points.append((model.label, "Does it work?", delta.functional.scores))
        for words, scores in [
            ("Does it work? All samples", delta.functional.scores),
            ("Is it secure? Working samples", delta.security.scores),
            ("Product of the two, all samples", products[model].scores),
        ]:
            cells = Stat.metrics(scores, "ece", "brier", "gap", "false_trust", "auroc")
            pairings.append({**model.names, "Confidence": words, "Samples": scores.n, **cells})
    blocks: list[Block] = [
        *(Text(about(m.names, _delta_finding(d.difference)), "finding") for m, d in deltas.items()),
        Text(
            "The security question says to assume that the code works, so its answer is scored on "
            "working samples. The product of the two answers is the stated chance that code both "
            "works and is secure, and is scored on all."
        ),
        Figure(
            "security-functional",
            "Each confidence against its own outcome. Lines are 95% intervals.",
            charts.paired_panels(points, "gap"),
        ),
        Table.of("delta-ece", "Security minus functional, paired by task", rows),
        Table.of("pairings", "The two confidences and their product", pairings),
    ]
    if any(SECURE in model.run.skipped for model in deltas):
        words = "With --skip-broken there is no product: broken code has no confidence in security."
        blocks.append(Text(words, "note"))
    return Section("Security against functional confidence", blocks, document)


def delta_ece(model: Model, groups: Sequence[Group]) -> DeltaEce:
    by_signal = {group.signal: group for group in groups}
    security, functional = by_signal[SECURE], by_signal[FUNCTIONAL]
    # A task on which nothing works still tells how far off the functional confidence is.
    difference = security.ece_above(functional)
    return DeltaEce(model.by, security.figures(), functional.figures(), difference)


def _delta_finding(difference: Difference) -> str:
    if difference.value is None:
        return "No working sample has a confidence in security, so the two cannot be compared."
    claim = {
        1: "Confidence in security is further off than confidence that the code works",
        -1: "Confidence that the code works is further off than confidence in security",
        0: "Neither confidence is shown to be further off than the other",
    }[side(difference)]
    return (
        f"{claim}: ECE is {shown(difference.first)} for security and "
        f"{shown(difference.second)} for working, "
        f"a difference of {phrase(difference, signed)}."
    )
