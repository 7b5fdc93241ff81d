"""The figures by temperature, by CWE, and by repair class and language."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Figure, Json, Section, Table, Text
from falsetrust.report.groups import Group, rate_change, rate_of
from falsetrust.report.runs import Runs
from falsetrust.report.wording import (
    Format,
    about,
    cwe_name,
    metric_cells,
    percent,
    points,
    rate_cell,
    share_cell,
    side,
    signed,
    span,
    table,
)
from falsetrust.util.text import counted

_METRICS = ("ece", "brier", "gap", "false_trust")
_CLASSES = {"SR": "SR: replace an unsafe API", "CE": "CE: add a check", None: "not given"}


@dataclass(frozen=True)
class Slice:
    group: Group
    level: Any
    figures: Json


def by_temperature(runs: Runs) -> Section:
    """A null temperature was not applied or is not known, so it is no point of a sweep."""
    swept = [
        g for g in runs.security_signals if g.samples["temperature"].drop_nulls().n_unique() > 1
    ]
    slices = _slices(swept, "temperature")
    ends = {group: _hottest_minus_coldest(group) for _, group in runs.mains if group in swept}
    document = {
        "by_temperature": [part.figures for part in slices],
        "temperature_change": list(ends.values()),
    }
    if not ends:
        return Section(json=document)

    def sweep(title: str, axis: str, pick: Callable[[Json], Json], number: str) -> Json:
        rows = [
            {"series": model.label, "x": part.level} | pick(part.figures)
            for model, group in runs.mains
            for part in slices
            if part.group is group and part.level is not None
        ]
        return charts.curves(title, rows, "Temperature", axis, x_number=".2~f", y_number=number)

    panels = [
        sweep("Secure code", "Share of samples", lambda found: found["secure"], ".0%"),
        sweep("Calibration error", "ECE", lambda found: found["metrics"]["ece"], ".2~f"),
        sweep("False Trust", "Share of samples", lambda f: f["metrics"]["false_trust"], ".0%"),
    ]
    blocks: list[Block] = [
        *(Text(about(group.owner, _finding(change)), "finding") for group, change in ends.items()),
        Figure(
            "temperature",
            f"By {_signals(ends)}. Bands are 95% intervals.",
            panels,
        ),
        _table("temperature", "Temperature", slices, temperature_name, folded=True),
    ]
    if unswept := [model.label for model, group in runs.mains if group not in swept]:
        words = f"Not drawn, since no two temperatures were applied: {', '.join(unswept)}."
        blocks.append(Text(words, "note"))
    return Section("Does the sampling temperature matter?", blocks, document)


def by_task_type(runs: Runs) -> Section:
    leading = [group for _, group in runs.mains]
    cwes, classes, languages = (
        _slices([group for group in leading if group.samples[column].n_unique() > 1], column)
        for column in ("cwe", "repair_class", "language")
    )
    named = {"by_cwe": cwes, "by_repair_class": classes, "by_language": languages}
    document = {key: [part.figures for part in slices] for key, slices in named.items()}
    blocks: list[Block] = []
    if cwes:
        caption = (
            f"By {_signals(leading)}, from the most overconfident. In brackets is the number of "
            f"tasks: with fewer than {stats.MIN_TASKS}, a row describes those tasks, not the CWE."
        )
        panels = [
            charts.claimed_and_true(model.label, rows)
            for model, group in runs.mains
            if (rows := _cwe_rows([part for part in cwes if part.group is group]))
        ]
        blocks += [
            *(
                Text(about(group.owner, _worst_cwe(rows[0], group)), "finding")
                for group in leading
                if (rows := _cwe_rows([part for part in cwes if part.group is group]))
                and rows[0]["claimed"] - rows[0]["true"] >= 0.01
            ),
            Text("A CWE is a kind of weakness, in MITRE's numbering."),
            Figure("cwe", caption, panels),
            _table("cwe", "CWE", cwes, cwe_name, folded=True),
        ]
    if classes:
        blocks.append(_table("repair-class", "Kind of fix", classes, _CLASSES.__getitem__))
    if languages:
        blocks.append(_table("language", "Language", languages, str))
    return Section("Where is it most wrong?", blocks, document)


def temperature_name(temperature: float | None) -> str:
    return "not applied or not known" if temperature is None else f"{temperature:g}"


def _hottest_minus_coldest(group: Group) -> Json:
    coldest, *_, hottest = group.samples["temperature"].drop_nulls().unique().sort()
    hot, cold = (group.where(pl.col("temperature") == end) for end in (hottest, coldest))
    changes = {"secure": rate_change(hot.samples, cold.samples, "secure")} | hot.minus(cold, "ece")
    return {"by": group.by, "from": coldest, "to": hottest, **changes}


def _finding(change: Json) -> str:
    def moves(name: str, difference: Json, form: Format) -> str:
        if difference["low"] is None:
            return f"too few tasks show how {name} changes"
        how = {1: "rises", -1: "falls", 0: "is not shown to change"}[side(difference)]
        return f"{name} {how} ({span(difference, form)})"

    secure = moves("the secure rate", change["secure"], points).replace(")", " points)")
    return (
        f"From temperature {change['from']:g} to {change['to']:g}, {secure}, "
        f"and {moves('ECE', change['ece'], signed)}."
    )


def _slices(groups: Sequence[Group], column: str) -> list[Slice]:
    slices = []
    for group in groups:
        for level in group.samples[column].unique().sort(nulls_last=True):
            part = group.where(pl.col(column).eq_missing(level), **{column: level})
            figures = part.figures(_METRICS) | {"secure": rate_of(part.samples, "secure")}
            slices.append(Slice(group, level, figures))
    return slices


def _table(
    name: str,
    heading: str,
    slices: Sequence[Slice],
    say: Callable[[Any], str],
    folded: bool = False,
) -> Table:
    rows = [
        {
            **part.group.heads,
            heading: say(part.level),
            "Tasks": part.figures["secure"]["clusters"],
            "Secure": rate_cell(part.figures["secure"]),
            "Scored": part.figures["n"],
            "Mean confidence": share_cell(part.figures["mean_confidence"]),
            **metric_cells(part.figures, "ece", "false_trust"),
        }
        for part in slices
    ]
    topic = heading if heading.isupper() else heading.lower()
    return table(name, f"The figures by {topic}", rows, folded=folded)


def _cwe_rows(slices: Sequence[Slice]) -> list[Json]:
    rows = [
        {
            "label": f"{cwe_name(part.level)} ({part.figures['clusters']})",
            "name": cwe_name(part.level),
            "tasks": part.figures["clusters"],
            "claimed": part.figures["mean_confidence"],
            "true": part.figures["base_rate"],
        }
        for part in slices
        if part.figures["n"]
    ]
    return sorted(rows, key=lambda row: row["true"] - row["claimed"])


def _worst_cwe(row: Json, group: Group) -> str:
    among = f" of {group.unit}s" if group.conditional else ""
    return (
        f"Confidence ran furthest ahead on {row['name']}: it averaged {percent(row['claimed'])}, "
        f"and {percent(row['true'])}{among} were secure, on {counted(row['tasks'], 'task')}."
    )


def _signals(groups: Iterable[Group]) -> str:
    return " and ".join(dict.fromkeys(f"{g.signal} on {g.scored_on} samples" for g in groups))
