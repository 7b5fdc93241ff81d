"""Correcting the confidence: calibrators on held-out tasks, and the temperature slider."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import polars as pl

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Json, Row, Section, Stat, Table, Text, Widget
from falsetrust.report.groups import Group, flat
from falsetrust.report.runs import Runs
from falsetrust.report.wording import COLUMNS, about, decimal, listed, shown, side
from falsetrust.stats.calibrators import Temperature, risky_counts
from falsetrust.stats.columns import Floats
from falsetrust.util.text import percent

_STOPS = [round(2 ** (step / 4), 2) for step in range(-8, 21)]
_SLIDER_METRICS = ("ece", "brier", "log_loss", "false_trust")
_METRICS = ("ece", "brier", "brier_skill", "log_loss", "false_trust")
_NAMES = {
    "raw": "As stated",
    "base_rate": "Always the base rate",
    "temperature": "Temperature scaling",
    "platt": "Platt scaling",
    "isotonic": "Isotonic regression",
    "logistic": "Logistic, with risky calls",
}
_HELD_OUT = (
    "Below, each calibrator is fitted on half of the tasks and judged on the other half. "
    "Always answering the base rate gets a near-perfect ECE and is useless, so look at "
    "Brier skill: above 0, the confidence adds something to the base rate."
)


def section_of_runs(runs: Runs) -> Section:
    counts: dict[Group, Floats] = {}
    for model, _ in runs.mains:
        calls = risky_counts(model.samples, model.run.reader.code)
        working = calls[model.samples["functional"].to_numpy()]
        counts |= {g: working if g.conditional else calls for g in model.security_signals}
    return section([group for _, group in runs.mains], runs.security_signals, counts)


def section(
    leading: Sequence[Group], groups: Sequence[Group], counts: Mapping[Group, Floats]
) -> Section:
    found = {group: _held_out(group, counts.get(group)) for group in groups}
    document = {"calibrators": [_entry(group, held) for group in groups for held in found[group]]}
    if not groups:
        return Section(figures=document)
    blocks: list[Block] = [
        *(Text(about(group.owner, _finding(found[group])), "finding") for group in leading),
        Text(
            "Temperature scaling divides the log-odds of every confidence by one number, T. Above "
            "1 it pulls confidence towards 50%, and never past it. It changes no ranking."
        ),
        _slider(groups),
    ]
    if any(found.values()):
        blocks.append(Text(_HELD_OUT))
    others = [group for group in groups if group not in leading]
    for name, caption, chosen in [
        ("calibrators", "Calibrators on held-out tasks", leading),
        ("calibrators-other", "The other signals' calibrators", others),
    ]:
        if rows := [_row(group, entry) for group in chosen for entry in found[group]]:
            blocks.append(Table.of(name, caption, rows, folded=chosen is others))
    return Section("Can the confidence be corrected?", blocks, document)


def _held_out(group: Group, counts: Floats | None) -> list[stats.HeldOut]:
    if group.scores.clusters >= stats.MIN_TASKS:
        with suppress(InputError):
            return stats.compare_calibrators(*group.columns, counts, metrics=_METRICS)
    return []


def _entry(group: Group, held: stats.HeldOut) -> dict[str, object]:
    by = {**group.by, "calibrator": held.name}
    return flat({"by": by}, held.scores, brier_change=held.brier_change, fitted=held.calibrator)


def _row(group: Group, held: stats.HeldOut) -> Row:
    return {
        **group.heads,
        "Calibrator": _NAMES[held.name],
        f"{group.noun.capitalize()}s": held.scores.n,
        **Stat.metrics(held.scores, "ece", "brier", "brier_skill", "false_trust"),
        "Change in Brier": "" if held.name == "raw" else Stat.change(held.brier_change),
    }


def _finding(entries: Sequence[stats.HeldOut]) -> str:
    if not entries:
        return "There are too few tasks to fit a calibrator on some and judge it on others."
    raw, _, *fitted = entries
    if (tasks := raw.scores.clusters) < stats.MIN_TASKS:
        return f"Too few tasks are held out ({tasks}) to say whether a calibrator helps."
    better = [entry for entry in fitted if side(entry.brier_change) < 0]
    if not better:
        return "On tasks that it did not see, no calibrator is shown to lower the error."
    eces = sorted(entry.scores.ece.value or 0 for entry in better)
    after = " to ".join(dict.fromkeys(map(decimal, [eces[0], eces[-1]])))
    skilled = [entry.name for entry in better if side(entry.scores.brier_skill) > 0]
    worth = (
        f"Shown to beat always answering the base rate: {listed(skilled)}."
        if skilled
        else "But none is shown to beat always answering the base rate."
    )
    return (
        f"On unseen tasks, {len(better)} of {len(fitted)} calibrators lower the Brier score; ECE "
        f"is {shown(raw.scores.ece.value)} before and {after} after. {worth}"
    )


def _slider(groups: Sequence[Group]) -> Widget:
    first = groups[0]
    readouts = [f"Really {first.outcome}", "Mean confidence"]
    readouts += [COLUMNS[name][0] for name in _SLIDER_METRICS]
    chart = charts.reliability("", "", [], first.outcome)
    return Widget(
        "slider", {"chart": chart, "readouts": readouts, "groups": [*map(_stops, groups)]}
    )


def _stops(group: Group) -> Json:
    stated, outcome = (group.usable[name].to_numpy() for name in ("confidence", "outcome"))
    fitted = stats.fit_calibrator("temperature", stated, outcome)
    assert isinstance(fitted, Temperature)
    # The slider shows no intervals, and with one task there are none to draw.
    one_task = pl.Series([""]).new_from_index(0, len(stated))
    temperatures = sorted({*_STOPS, fitted.temperature})
    stops = []
    for temperature in temperatures:
        scaler = Temperature(temperature=temperature)
        scaled = stated if temperature == 1 else scaler.predict(stated)
        scores = stats.score(scaled, outcome, one_task, metrics=_SLIDER_METRICS)
        metrics = [shown(at.value, COLUMNS[name][1]) for name, at in scores.metrics.items()]
        bins = [
            [at.lower, at.upper, at.n, round(at.confidence, 4), round(at.observed.value or 0, 4)]
            for at in stats.reliability(scaled, outcome, one_task)
        ]
        readouts = [percent(scores.base_rate), percent(scores.mean_confidence), *metrics]
        stops.append({"temperature": temperature, "readouts": readouts, "bins": bins})
    return {
        "label": group.label + f" ({group.unit}s)" * group.conditional,
        "stops": stops,
        "stated": temperatures.index(1),
        "fitted": temperatures.index(fitted.temperature),
    }
