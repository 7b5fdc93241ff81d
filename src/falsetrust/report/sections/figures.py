"""Every metric of every confidence, on the samples that its question was about."""

from collections.abc import Sequence
from itertools import groupby

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Json, Section, Stat, Text, Widget
from falsetrust.report.conclusions import SURE
from falsetrust.report.groups import Group, alike
from falsetrust.report.wording import METRIC_COLUMNS, SIGNALS, about, listed, metric_cells, table
from falsetrust.util.text import counted

_FIRST = ("ece", "brier", "gap", "false_trust", "false_trust_given_confident", "auroc")
_REST = tuple(name for name in stats.METRICS if name not in _FIRST)
_MOST_CHARTED = 40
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
    "pass_rate is an oracle: the share of a task's samples that the tests found secure. It is made "
    "from the answers, so its ECE is 0 by construction, and it is never ranked or calibrated."
)


def entry(group: Group) -> Json:
    return group.figures(stats.METRICS) | ({"oracle": True} if group.oracle else {})


def section(groups: Sequence[Group]) -> Section:
    found = [(group, entry(group)) for group in groups]
    document = {"scored": [figures | {"scored_on": g.scored_on} for g, figures in found]}
    if not groups:
        return Section(json=document)
    first = [_heads(group, figures) | metric_cells(figures, *_FIRST) for group, figures in found]
    rest = [group.heads | metric_cells(figures, *_REST) for group, figures in found]
    meanings = [(METRIC_COLUMNS[name][0], words) for name, words in _MEANINGS.items()]
    signals = dict.fromkeys(group.signal for group in groups if "Signal" in group.names)
    sources = [
        (name, f"{SIGNALS[name][0].upper()}{SIGNALS[name][1:]}")
        for name in signals
        if name in SIGNALS
    ]
    notes = [Text(words, "note") for words in _notes(groups)]
    blocks: list[Block] = [
        Text(
            "Two things can be asked of a confidence. Can it be taken as stated? ECE, the expected "
            "calibration error, is how far off it is on average. Does it tell good from bad? AUROC "
            "is how often it ranks a good outcome above a bad one."
        ),
        *_chart([group for group in groups if group.n and not group.oracle]),
        table(
            "calibration", "Calibration, with 95% intervals; n/a is undefined on this data", first
        ),
        *notes,
        Widget("meanings", {"terms": meanings + sources}),
        table("calibration-more", "More metrics", rest, folded=True),
    ]
    return Section("The figures", blocks, document, [*_terminal(found), *notes])


def _heads(group: Group, figures: Json) -> dict[str, Cell]:
    below = [counted(figures["clusters"], "task")] * ("cluster" in group.rows.columns)
    below += [f"{figures['missing']:,} missing"] * bool(figures["missing"])
    used = Stat(f"{figures['n']:,}", ", ".join(below))
    return {**group.heads, f"{group.noun.capitalize()}s": used, "Confident": figures["confident"]}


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
    return notes + [_ORACLE_NOTE] * any(group.oracle for group in groups)


def _chart(groups: Sequence[Group]) -> list[Figure]:
    def rows(like: Sequence[Group], metric: str) -> list[Json]:
        return [
            _place(group) | group.scores.metrics[metric].as_json()
            for group in like
            if group.scores.metrics[metric].value is not None
        ]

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


def _place(group: Group) -> Json:
    if "Signal" in group.names and group.owner:
        return {"label": group.signal, "series": ", ".join(group.owner.values())}
    return {"label": group.label}


def _terminal(found: Sequence[tuple[Group, Json]]) -> list[Block]:
    def model(pair: tuple[Group, Json]) -> dict[str, str]:
        return pair[0].owner if "Signal" in pair[0].names else {}

    blocks: list[Block] = []
    for owner, pairs in groupby(found, model):
        rows = []
        for group, figures in pairs:
            missing = f", {figures['missing']:,} missing" if figures["missing"] else ""
            name = group.names.get("Signal", group.label)
            cells = metric_cells(figures, "ece", "brier", "gap", "false_trust")
            used = f"n={figures['n']:,}" + " working" * group.conditional
            rows.append({"": f"{name}\n {used}{missing}", **cells})
        blocks.append(table("", about(owner, "Calibration, with 95% intervals"), rows))
    key = (
        "ECE: how far confidence is from the truth (0 is perfect). Brier: its squared error. Gap: "
        f"above 0 is overconfident. False Trust: the share of all that were {SURE} sure and wrong."
    )
    return [*blocks, Text(key, "note")]
