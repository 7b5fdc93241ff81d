"""Paired differences: between models or runs, between signals, and security minus functional."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import polars as pl

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Row, Section, Stat, Table, Text
from falsetrust.report.groups import By, Figures, Group, alike, rate_change
from falsetrust.report.runs import FUNCTIONAL, SECURE, Model, Runs
from falsetrust.report.wording import COLUMNS, about, listed, phrase, points, shown, side, signed
from falsetrust.stats import Difference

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


@dataclass(frozen=True)
class ModelPair:
    """`metrics` are of `signal`, the first that both have."""

    first: Model
    second: Model
    clusters: int
    secure: Difference
    signal: str | None
    scored_on: str | None
    metrics: dict[str, Difference]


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


def section(runs: Runs) -> Section:
    models = [_between_models(a, b) for a, b in combinations(runs.models, 2)]
    signals = [_between_signals(*pair) for model in runs.models for pair in _signal_pairs(model)]
    document = {"differences": {"models": models, "signals": signals}}
    if not models and not signals:
        return Section(figures=document)
    findings = [Text(_finding(pair), "finding") for pair in models[:_MOST_SENTENCES]]
    blocks: list[Block] = [*findings, Text(_EXPLAINED)]
    if rows := list(map(_model_row, models)):
        blocks.append(Table.of("model-differences", "Between models", rows))
    if signals:
        for main in dict.fromkeys(pair.second for pair in signals):
            rivals = [pair for pair in signals if pair.second is main]
            blocks.append(Text(about(main.owner, _signal_finding(main, rivals)), "finding"))
        blocks += _signal_table(signals)
    terminal = [Text("Model against model", "heading"), *(Text(f.words) for f in findings)]
    return Section(_TITLE, blocks, document, terminal if models else ())


def of_columns(signals: Sequence[Sequence[Group]]) -> Section:
    """`signals` holds the confidence columns of each part of a table."""
    pairs = [_between_signals(*pair) for groups in signals for pair in combinations(groups, 2)]
    document = {"differences": {"models": [], "signals": pairs}}
    if not pairs:
        return Section(figures=document)
    blocks: list[Block] = [*_signal_table(pairs), Text(_EXPLAINED, "note")]
    return Section(_TITLE, blocks, document, blocks)


def _between_models(a: Model, b: Model) -> ModelPair:
    secure = rate_change(a.samples, b.samples, "secure")
    for first, second in product(a.security_signals, b.security_signals):
        if (first.signal, first.conditional) == (second.signal, second.conditional):
            metrics = first.minus(second, *_METRICS)
            return ModelPair(a, b, secure.clusters, secure, first.signal, first.scored_on, metrics)
    return ModelPair(a, b, secure.clusters, secure, None, None, {})


def _model_row(pair: ModelPair) -> Row:
    return {
        "First": pair.first.label,
        "Second": pair.second.label,
        "Tasks": pair.clusters,
        "Signal": pair.signal or "none in common",
        "Scored on": pair.scored_on or "all",
        "Secure rate, points": Stat.change(pair.secure, points),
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
    both = first.samples["confidence"].is_not_null() & second.samples["confidence"].is_not_null()
    working = first.conditional or second.conditional
    a, b = (
        replace(group, samples=_with_cluster(group.samples).filter(both), conditional=working)
        for group in (first, second)
    )
    names = _METRICS if first.conditional == second.conditional else ("auroc",)
    metrics = dict.fromkeys(_METRICS, Difference(None)) | a.minus(b, *names)
    return SignalPair(first, second, a.scored_on, metrics)


def _with_cluster(rows: pl.DataFrame) -> pl.DataFrame:
    """Independent rows are paired one by one."""
    return rows if "cluster" in rows else rows.with_row_index("cluster")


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
    judged = pair.signal and any(model.run.judge(pair.signal) for model in (a, b))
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


def _signal_finding(main: Group, rivals: Sequence[SignalPair]) -> str:
    better = [pair.first.signal for pair in rivals if side(pair.metrics["auroc"]) > 0]
    among = f"On {rivals[0].scored_on} samples"
    if not better:
        return f"{among}, no signal is shown to pick out secure code better than {main.signal}."
    return f"{among}, better than {main.signal} at picking out secure code: {listed(better)}."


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
