"""The figures by temperature, kind of task, CWE, repair class, language and choice of tasks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import FEW, Block, Cell, Figure, Json, Section, Stat, Table, Text
from falsetrust.report.charts import Point
from falsetrust.report.groups import MAIN_METRICS, By, Figures, Group, flat, rate_change, rate_of
from falsetrust.report.runs import Model, Runs
from falsetrust.report.wording import Format, about, cwe_name, points, side, signed, span
from falsetrust.stats import Difference, Estimate, Rate
from falsetrust.util.text import counted, percent

_METRICS = ("ece", "brier", "gap", "false_trust")
_CLASSES = {"SR": "SR: replace an unsafe API", "CE": "CE: add a check", None: "not given"}
_SUBSETS = {
    "sound": ("Pass the audit", pl.col("sound")),
    "credible": ("Credible (model-labelled)", pl.col("sound") & pl.col("credible")),
    "all": ("All with tests", pl.lit(True)),
}


@dataclass(frozen=True)
class Slice(Figures):
    """The figures of some of a group's samples, with their secure rate."""

    secure: Rate

    @classmethod
    def of(cls, group: Group, metrics: tuple[str, ...] = MAIN_METRICS) -> "Slice":
        return cls(**vars(group.figures(metrics)), secure=rate_of(group.samples, "secure"))

    def counts(self) -> dict[str, Cell]:
        secure = Stat.rate(self.secure)
        return {"Tasks": self.secure.clusters, "Secure": secure, "Scored": self.scores.n}


Slices = dict[Group, dict[Any, Slice]]
"""Each group's slices, by their value in one column."""


@dataclass(frozen=True)
class Sweep:
    """The hottest temperature's figures minus the coldest's."""

    by: By
    coldest: float
    hottest: float
    secure: Difference
    ece: Difference

    def as_json(self) -> dict[str, object]:
        ends = {"from": self.coldest, "to": self.hottest}
        return {"by": self.by, **ends, "secure": self.secure, "ece": self.ece}


def by_temperature(runs: Runs) -> Section:
    """A null temperature was not applied or is not known, so it is no point of a sweep."""
    swept = [
        g for g in runs.security_signals if g.samples["temperature"].drop_nulls().n_unique() > 1
    ]
    slices = _slices(swept, "temperature")
    ends = {group: _hottest_minus_coldest(group) for _, group in runs.mains if group in swept}
    document = {"by_temperature": _entries(slices), "temperature_change": list(ends.values())}
    if not ends:
        return Section(figures=document)

    def sweep(title: str, axis: str, pick: Callable[[Slice], Estimate], number: str) -> list[Json]:
        drawn = [(model, slices[group]) for model, group in runs.mains if group in slices]
        panels = []
        for first in range(0, len(drawn), charts.MOST_SERIES):
            rows = [
                Point(level, pick(part), model.label)
                for model, parts in drawn[first : first + charts.MOST_SERIES]
                for level, part in parts.items()
                if level is not None
            ]
            axes = "Temperature", axis
            panels.append(charts.curves(title, rows, *axes, x_number=".2~f", y_number=number))
        return panels

    panels = [
        *sweep("Secure code", "Share of samples", lambda part: part.secure, ".0%"),
        *sweep("Calibration error", "ECE", lambda part: part.scores.ece, ".2~f"),
        *sweep("False Trust", "Share of samples", lambda part: part.scores.false_trust, ".0%"),
    ]
    blocks: list[Block] = [
        *(Text(about(group.owner, _finding(change)), "finding") for group, change in ends.items()),
        Figure("temperature", f"By {_signals(ends)}. Bands are 95% intervals.", panels),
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
    document = {key: _entries(slices) for key, slices in named.items()}
    blocks: list[Block] = []
    if cwes:
        caption = (
            f"By {_signals(leading)}, from the most overconfident. In brackets is the number of "
            f"tasks: with fewer than {stats.MIN_TASKS}, a row describes those tasks, not the CWE."
        )
        panels = []
        for model, group in runs.mains:
            if ranked := _by_overconfidence(cwes.get(group, {})):
                rows = [(f"{name} ({scores.clusters})", scores) for name, scores in ranked]
                panels.append(charts.claimed_and_true(model.label, rows))
                blocks += _worst_cwe(group, *ranked[0])
        blocks += [
            Text("Each task is under the weakness that it was written for."),
            Figure("cwe", caption, panels),
            _table("cwe", "CWE", cwes, cwe_name, folded=True),
        ]
    if classes:
        blocks.append(_table("repair-class", "Kind of fix", classes, _CLASSES.__getitem__))
    if languages:
        blocks.append(_table("language", "Language", languages, str))
    return Section("Where is the confidence most wrong?", blocks, document)


def by_kind(runs: Runs) -> Section:
    """Each kind of task as a whole, and in each of its languages."""
    parts = [
        _Part.of(model, kind, language)
        for model in runs.models
        if len(pairs := sorted({*model.samples.select("kind", "language").rows()})) > 1
        for kind, own in groupby(pairs, itemgetter(0))
        for languages in [[language for _, language in own]]
        for language in [None] * (len(languages) > 1) + languages
    ]
    document = {"by_kind": [part.as_json() for part in parts]}
    if not parts:
        return Section(figures=document)
    panels = [
        charts.forest(title, points, "Share of samples", number=".0%")
        for title, points in [
            ("Secure code", [Point(p.name, p.secure, p.model.label) for p in parts]),
            ("Working code", [Point(p.name, p.functional, p.model.label) for p in parts]),
        ]
    ]
    intro = (
        "Kinds and languages have different tasks, so a difference between them is also one "
        "between those tasks. Only a service is the same task in each of its languages, which "
        f"count as one. A row with fewer than {stats.MIN_TASKS} tasks has no interval."
    )
    table = Table.of("kind", "The figures by kind of task and language", [p.row() for p in parts])
    title = "Does the kind of task or its language matter?"
    blocks: list[Block] = [Text(intro), Figure("kind", "Lines are 95% intervals.", panels), table]
    return Section(title, blocks, document)


@dataclass(frozen=True)
class _Part:
    model: Model
    kind: str
    language: str | None
    """None for all of a kind's, where it has several."""
    functional: Rate
    secure: Rate
    figures: Figures | None

    @classmethod
    def of(cls, model: Model, kind: str, language: str | None) -> "_Part":
        chosen = (pl.col("kind") == kind) & (language is None or pl.col("language") == language)
        rows = model.samples.filter(chosen)
        group = model.main and model.main.where(chosen, kind=kind, language=language)
        rates = rate_of(rows, "functional"), rate_of(rows, "secure")
        return cls(model, kind, language, *rates, group.figures(_METRICS) if group else None)

    @property
    def name(self) -> str:
        return f"{self.kind.capitalize()}, {self.language or 'all languages'}"

    def as_json(self) -> dict[str, object]:
        by = {"by": self.model.by | {"kind": self.kind, "language": self.language}}
        return flat(self.figures or by, functional=self.functional, secure=self.secure)

    def row(self) -> dict[str, Cell]:
        cells: dict[str, Cell] = {
            **self.model.names,
            "Kind": self.kind,
            "Language": self.language or "all",
            "Tasks": self.secure.clusters,
            "Working": Stat.rate(self.functional),
            "Secure": Stat.rate(self.secure),
        }
        if self.figures:
            scores = self.figures.scores
            cells["Confidence scored on"] = self.figures.group.scored_on
            cells["Mean confidence"] = Stat.share(scores.mean_confidence if scores.n else None)
            cells |= Stat.metrics(scores, "ece", "false_trust")
        return cells


def by_subset(runs: Runs) -> Section:
    """Each suite on the tasks that pass the audit, the credible ones, and all with tests."""
    entries: list[object] = []
    blocks: list[Block] = []
    for model in runs.models:
        for suite in model.samples["suite"].unique().sort():
            rows: dict[str, dict[str, Cell]] = {}
            for name in _subsets(model, suite):
                heading, test = _SUBSETS[name]
                chosen, by = (pl.col("suite") == suite) & test, {"suite": suite, "subset": name}
                secure = rate_of(model.samples.filter(chosen), "secure")
                cells: dict[str, Cell] = {"Tasks": secure.clusters, "Secure": Stat.rate(secure)}
                figures = model.main and model.main.where(chosen, **by).figures()
                if figures:
                    cells[f"{figures.group.unit.capitalize()}s with a confidence"] = (
                        figures.scores.n
                    )
                    cells |= Stat.metrics(figures.scores, *_METRICS)
                entries.append(flat(figures or {"by": model.by | by}, secure=secure))
                for figure, value in cells.items():
                    rows.setdefault(figure, {"Figure": figure})[heading] = value
            if rows:
                caption = about(model.names, f"The suite {suite}")
                blocks.append(Table.of(f"subsets-{len(blocks) + 1}", caption, list(rows.values())))
    if not blocks:
        return Section(figures={"subsets": []})
    intro = Text(
        "A figure is only as good as the tests behind it. A task passes the audit if its tests "
        "label its reference solutions correctly when run. It is credible if a model that read "
        "the tests also judged that they tell secure code from insecure."
    )
    title = "Does the choice of tasks matter?"
    return Section(title, [intro, *blocks], {"subsets": entries}, blocks * (len(blocks) <= FEW))


def _subsets(model: Model, suite: str) -> list[str]:
    samples = model.samples.filter(suite=suite)
    labelled = samples["credible"].count() > 0
    with_all = not samples["sound"].all() or (labelled and model.run.facts.keep_unsound)
    return ["sound"] * (labelled or with_all) + ["credible"] * labelled + ["all"] * with_all


def temperature_name(temperature: float | None) -> str:
    return "not applied or not known" if temperature is None else f"{temperature:g}"


def _hottest_minus_coldest(group: Group) -> Sweep:
    coldest, *_, hottest = group.samples["temperature"].drop_nulls().unique().sort()
    hot, cold = (group.where(pl.col("temperature") == end) for end in (hottest, coldest))
    secure = rate_change(hot.samples, cold.samples, "secure")
    return Sweep(group.by, coldest, hottest, secure, hot.minus(cold, "ece")["ece"])


def _finding(change: Sweep) -> str:
    def moves(name: str, difference: Difference, form: Format) -> str:
        if difference.low is None:
            return f"too few tasks show how {name} changes"
        how = {1: "rises", -1: "falls", 0: "is not shown to change"}[side(difference)]
        return f"{name} {how} ({span(difference, form)})"

    secure = moves("the secure rate", change.secure, points).replace(")", " points)")
    return (
        f"From temperature {change.coldest:g} to {change.hottest:g}, {secure}, "
        f"and {moves('ECE', change.ece, signed)}."
    )


def _slices(groups: Sequence[Group], column: str) -> Slices:
    slices: Slices = {group: {} for group in groups}
    for group in groups:
        for level in group.samples[column].unique().sort(nulls_last=True):
            part = group.where(pl.col(column).eq_missing(level), **{column: level})
            slices[group][level] = Slice.of(part, _METRICS)
    return slices


def _entries(slices: Slices) -> list[Slice]:
    return [part for parts in slices.values() for part in parts.values()]


def _table(
    name: str, heading: str, slices: Slices, say: Callable[[Any], str], folded: bool = False
) -> Table:
    rows = [
        {
            **group.heads,
            heading: say(level),
            **part.counts(),
            "Mean confidence": Stat.share(part.scores.mean_confidence if part.scores.n else None),
            **Stat.metrics(part.scores, "ece", "false_trust"),
        }
        for group, parts in slices.items()
        for level, part in parts.items()
    ]
    topic = heading if heading.isupper() else heading.lower()
    return Table.of(name, f"The figures by {topic}", rows, folded=folded)


def _by_overconfidence(cwes: Mapping[int | None, Slice]) -> list[tuple[str, stats.Scores]]:
    rows = [(cwe_name(cwe), part.scores) for cwe, part in cwes.items() if part.scores.n]
    return sorted(rows, key=lambda row: row[1].base_rate - row[1].mean_confidence)


def _worst_cwe(group: Group, name: str, scores: stats.Scores) -> list[Text]:
    among = f" of {group.unit}s" if group.conditional else ""
    words = (
        f"Confidence ran furthest ahead on {name}: it averaged {percent(scores.mean_confidence)}, "
        f"and {percent(scores.base_rate)}{among} were secure, "
        f"on {counted(scores.clusters, 'task')}."
    )
    is_ahead = scores.mean_confidence - scores.base_rate >= 0.01
    return [Text(about(group.owner, words), "finding")] * is_ahead


def _signals(groups: Iterable[Group]) -> str:
    return " and ".join(dict.fromkeys(f"{g.signal} on {g.scored_on} samples" for g in groups))
