"""What was said against what was true: every metric, and the reliability diagrams."""

from collections.abc import Sequence
from itertools import groupby

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import (
    FEW,
    Bars,
    Block,
    Cell,
    Figure,
    Fold,
    Row,
    Section,
    Stat,
    Table,
    Text,
    Widget,
)
from falsetrust.report.charts import Point
from falsetrust.report.groups import MAIN_METRICS, Group, alike, flat
from falsetrust.report.wording import COLUMNS, SURE, decimal, listed
from falsetrust.util.text import counted, percent

_REST = tuple(name for name in stats.METRICS if name not in MAIN_METRICS)
IN_TERMINAL = ("ece", "brier", "gap", "false_trust")
_MOST_CHARTED = 150
_MEANINGS = {
    "ece": "How far confidence is from the truth, averaged over ten levels of confidence. "
    "0 is perfect; 0.30 is 30 points off.",
    "brier": "The mean squared error of the confidence. 0 is perfect; always saying 50% gets 0.25.",
    "gap": "Mean confidence minus the share that came true. Above 0 is overconfident.",
    "false_trust": f"The share of all that had a confidence of {SURE} or more and were wrong.",
    "false_trust_given_confident": "The same count, as a share of the confident ones alone.",
    "auroc": "How often a good outcome gets more confidence than a bad one. 0.5 is a coin.",
    "brier_skill": "Above 0 if the confidence beats always answering the overall rate.",
}
_ORACLE_NOTE = (
    "{} is an oracle: the share of a task's samples that the tests found secure. It is made "
    "from the answers, so its ECE is 0 by construction, and it is never ranked or calibrated."
)


def entry(group: Group, **more: object) -> dict[str, object]:
    return flat(group.figures(stats.METRICS), {"oracle": True} if group.oracle else {}, more)


def metrics(groups: Sequence[Group]) -> Section:
    document = {"scored": [entry(group, scored_on=group.scored_on) for group in groups]}
    if not groups:
        return Section(figures=document)
    first = [_heads(group) | Stat.metrics(group.scores, *MAIN_METRICS) for group in groups]
    rest = [group.heads | Stat.metrics(group.scores, *_REST) for group in groups]
    meanings = [(COLUMNS[name][0], words) for name, words in _MEANINGS.items()]
    signals = {g.signal: g.meaning for g in groups if "Signal" in g.names and not g.oracle}
    sources = [(name, f"This is {said}.") for name, said in signals.items() if said]
    notes = [Text(words, "note") for words in _notes(groups)]
    blocks: list[Block] = [
        Text(
            "Two things can be asked of a confidence. Can it be taken as stated? ECE, the expected "
            "calibration error, is how far off it is on average. Does it tell good from bad? AUROC "
            "is how often it ranks a good outcome above a bad one."
        ),
        *_chart([group for group in groups if group.n and not group.oracle]),
        Table.of(
            "calibration", "Calibration, with 95% intervals; n/a is undefined on this data", first
        ),
        *notes,
        Fold(
            "What the columns and signals mean", [Widget("meanings", {"terms": meanings + sources})]
        ),
        Table.of("calibration-more", "More metrics", rest, folded=True),
    ]
    return Section("The figures", blocks, document, in_terminal(groups))


def in_terminal(groups: Sequence[Group]) -> list[Block]:
    """Of the metrics, it needs only those of IN_TERMINAL."""
    if len({group.whose for group in groups}) > FEW and "Signal" in groups[0].names:
        return []
    return [*_terminal(groups), *(Text(words, "note") for words in _notes(groups))]


def _heads(group: Group) -> dict[str, Cell]:
    scores = group.scores
    below = [counted(scores.clusters, "task")] * ("cluster" in group.rows.columns)
    below += [f"{scores.missing:,} missing"] * bool(scores.missing)
    used = Stat(f"{scores.n:,}", ", ".join(below))
    return {**group.heads, f"{group.noun.capitalize()}s": used, "Confident": group.n_confident}


def _notes(groups: Sequence[Group]) -> list[str]:
    judged = [group for group in groups if group.n and not group.oracle]
    notes = []
    if working := list(dict.fromkeys(g.signal for g in groups if g.conditional)):
        notes.append(
            f"Scored on working {groups[0].noun}s alone, because the question was about code that "
            f"works: {listed(working)}."
        )
    for signal in dict.fromkeys(g.signal for g in groups if g.outcome == "functional"):
        notes.append(f"{signal} is scored on whether the code works, not on security.")
    if any(group.scores.note for group in judged):
        notes.append(f"A figure that rests on fewer than {stats.MIN_TASKS} tasks has no interval.")
    if quiet := [group.label for group in judged if group.scores.ece_within_noise]:
        notes.append(
            "The ECE is no larger than a perfectly calibrated model would show on this much data "
            f"for: {'; '.join(quiet)}."
        )
    oracles = dict.fromkeys(group.signal for group in groups if group.oracle)
    return [*notes, *map(_ORACLE_NOTE.format, oracles)]


def _chart(groups: Sequence[Group]) -> list[Figure]:
    def rows(like: Sequence[Group], metric: str) -> list[Point]:
        return [_point(g, metric) for g in like if g.scores.metrics[metric].value is not None]

    if not 1 < len(groups) <= _MOST_CHARTED:
        return []
    panels = []
    sets = alike(groups)
    for like in sets:
        among = f", on {like[0].scored_on} {like[0].noun}s" if sets[1:] else ""
        axis = f"ECE{among} (lower is better)"
        panels.append(charts.forest("Can it be taken as stated?", rows(like, "ece"), axis))
        if ranked := rows(like, "auroc"):
            axis = f"AUROC{among} (0.5 is a coin)"
            panels.append(charts.forest("Does it tell good from bad?", ranked, axis, guide=0.5))
    caption = "A signal can rank well and still state the wrong numbers. Lines are 95% intervals."
    return [Figure("signals", caption, panels)]


def _point(group: Group, metric: str) -> Point:
    if "Signal" in group.names and group.owner:
        return Point(group.signal, group.scores.metrics[metric], group.whose)
    return Point(group.label, group.scores.metrics[metric])


def _terminal(groups: Sequence[Group]) -> list[Block]:
    blocks: list[Block] = []
    for whose, owned in groupby(groups, lambda g: g.whose if "Signal" in g.names else ""):
        rows = []
        for group in owned:
            scores = group.scores
            missing = f", {scores.missing:,} missing" if scores.missing else ""
            name = group.names.get("Signal", group.label)
            cells = Stat.metrics(scores, *IN_TERMINAL)
            used = f"n={scores.n:,}" + " working" * group.conditional
            rows.append({"": f"{name}\n {used}{missing}", **cells})
        caption = ": ".join(filter(None, [whose, "Calibration, with 95% intervals"]))
        blocks.append(Table.of("", caption, rows))
    key = (
        "ECE: how far confidence is from the truth (0 is perfect). Brier: its squared error. Gap: "
        f"above 0 is overconfident. False Trust: the share of all that were {SURE} sure and wrong."
    )
    return [*blocks, Text(key, "note")]


def diagrams(leading: Sequence[Group], others: Sequence[Group] = ()) -> Section:
    by_model = [group for group in others or leading if group.n and not group.oracle]
    others = [group for group in by_model if group not in leading]
    groups = [*leading, *others]
    bins = [{"by": group.by, "bins": list(map(charts.bin_row, group.bins))} for group in groups]
    document = {"reliability": bins}
    if not groups:
        return Section(figures=document)
    noun = groups[0].noun
    caption = (
        "Blue: the share that came true at each level of confidence. Bins of "
        f"{charts.JOINED} or more are joined, and those with {stats.MIN_TASKS} tasks or more have "
        f"a 95% band. Grey: each bin's share of the {noun}s, counted along the top."
    )
    blocks: list[Block] = [
        Text(
            f"If confidence can be believed, then of the {noun}s given 80%, about 80% come true, "
            "and the points lie on the dashed line. Points below the line are overconfident."
        )
    ]
    # A few diagrams share a row. Of many, the leading ones stand out and the rest are folded.
    shown, folded = (by_model, []) if len(groups) <= 6 or not leading else (leading, others)
    blocks.append(Figure("reliability", caption, [_diagram(group) for group in shown]))
    if folded:
        panels = [_diagram(group) for group in folded]
        blocks.append(
            Figure("reliability-other", "The other signals' diagrams", panels, folded=True)
        )
    rows: list[Row] = [
        {
            **group.heads,
            "Confidence": f"{found.lower:.0%} to {found.upper:.0%}",
            f"{noun.capitalize()}s": found.n,
            "Mean confidence": Stat.share(found.confidence),
            "Came true": Stat.of(found.observed, percent),
        }
        for group in groups
        for found in group.bins
    ]
    blocks.append(Table.of("reliability", "The diagrams as a table", rows, folded=True))
    terminal = [Bars(f"Reliability: {g.label}", g.unit, g.outcome, g.bins) for g in leading]
    return Section("Does 80% mean 80%?", blocks, document, terminal * (len(leading) == 1))


def _diagram(group: Group) -> dict[str, object]:
    scores = group.scores
    facts = f"ECE {decimal(scores.ece.value or 0)}, {counted(scores.n, group.unit)}"
    subtitle = f"{group.signal}: {facts}" if group.whose else facts
    return charts.reliability(group.whose or group.signal, subtitle, group.bins, group.outcome)
