"""Correcting the confidence: the temperature slider, and calibrators on held-out tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache

import numpy as np

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.report.blocks import Block, Cell, Json, Section, Text
from falsetrust.report.groups import Group
from falsetrust.report.runs import Model, Runs
from falsetrust.report.slider import slider
from falsetrust.report.wording import about, change_cell, decimal, listed, metric_cells, side, table
from falsetrust.stats.columns import Floats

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


def of_runs(runs: Runs) -> Section:
    counts: dict[Group, Floats] = {}
    for model, _ in runs.mains:
        calls = _risky_calls(model)
        working = calls[model.samples["functional"].to_numpy()]
        counts |= {g: working if g.conditional else calls for g in model.security_signals}
    return section([group for _, group in runs.mains], runs.security_signals, counts)


def section(
    leading: Sequence[Group], groups: Sequence[Group], counts: Mapping[Group, Floats]
) -> Section:
    found = {group: _held_out(group, counts.get(group)) for group in groups}
    document = {"calibrators": [entry for entries in found.values() for entry in entries]}
    if not groups:
        return Section(json=document)
    blocks: list[Block] = [
        *(Text(about(group.owner, _finding(found[group])), "finding") for group in leading),
        Text(
            "Temperature scaling divides the log-odds of every confidence by one number, T. Above "
            "1 it pulls confidence towards 50%, and never past it. It changes no ranking."
        ),
        slider(groups),
    ]
    if any(found.values()):
        blocks.append(Text(_HELD_OUT))
    others = [group for group in groups if group not in leading]
    for name, caption, chosen in [
        ("calibrators", "Calibrators on held-out tasks", leading),
        ("calibrators-other", "The other signals' calibrators", others),
    ]:
        if rows := [_row(group, entry) for group in chosen for entry in found[group]]:
            blocks.append(table(name, caption, rows, folded=chosen is others))
    return Section("Can the confidence be corrected?", blocks, document)


def _risky_calls(model: Model) -> Floats:
    """Samples are read one at a time: a large run's code does not fit the memory budget."""
    counts = np.zeros((len(model.samples), len(stats.RISKY_CALLS)))
    # A task's samples come together, and at a low temperature many are the same.
    count = lru_cache(maxsize=64)(stats.risky_calls)
    for row, (sample_id, language) in enumerate(model.samples["sample_id", "language"].iter_rows()):
        sample = model.run.reader.sample(sample_id)
        if sample and sample.code:
            counts[row] = count(sample.code, language)
    return counts


def _held_out(group: Group, counts: Floats | None) -> list[Json]:
    if group.scores.clusters < stats.MIN_TASKS:
        return []
    try:
        compared = stats.compare_calibrators(*group.columns, counts, metrics=_METRICS)
    except InputError:
        return []
    return [
        {
            "by": group.by | {"calibrator": held.name},
            **held.scores.as_json(),
            "brier_change": asdict(held.brier_change),
            "fitted": held.calibrator.as_json() if held.calibrator else None,
        }
        for held in compared
    ]


def _row(group: Group, entry: Json) -> dict[str, Cell]:
    name = entry["by"]["calibrator"]
    return {
        **group.heads,
        "Calibrator": _NAMES[name],
        f"{group.noun.capitalize()}s": entry["n"],
        **metric_cells(entry, "ece", "brier", "brier_skill", "false_trust"),
        "Change in Brier": "" if name == "raw" else change_cell(entry["brier_change"]),
    }


def _finding(entries: Sequence[Json]) -> str:
    if not entries:
        return "There are too few tasks to fit a calibrator on some and judge it on others."
    raw, _, *fitted = entries
    if raw["note"]:
        return f"Too few tasks are held out ({raw['clusters']}) to say whether a calibrator helps."
    better = [entry for entry in fitted if side(entry["brier_change"]) < 0]
    if not better:
        return "On tasks that it did not see, no calibrator is shown to lower the error."
    eces = sorted(entry["metrics"]["ece"]["value"] for entry in better)
    after = " to ".join(dict.fromkeys(map(decimal, [eces[0], eces[-1]])))
    skilled = [
        entry["by"]["calibrator"] for entry in better if side(entry["metrics"]["brier_skill"]) > 0
    ]
    worth = (
        f"Shown to beat always answering the base rate: {listed(skilled)}."
        if skilled
        else "But none is shown to beat always answering the base rate."
    )
    return (
        f"On unseen tasks, {len(better)} of {len(fitted)} calibrators lower the Brier score; ECE "
        f"is {decimal(raw['metrics']['ece']['value'])} before and {after} after. {worth}"
    )
