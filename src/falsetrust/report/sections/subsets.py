"""A suite's figures on the tasks that pass the audit, the credible ones, and all with tests."""

import polars as pl

from falsetrust.report.blocks import Block, Cell, Json, Section, Text
from falsetrust.report.groups import rate_of
from falsetrust.report.runs import Model, Runs
from falsetrust.report.wording import about, metric_cells, rate_cell, table

_SUBSETS = {
    "sound": ("Pass the audit", pl.col("sound")),
    "credible": ("Credible (model-labelled)", pl.col("sound") & pl.col("credible")),
    "all": ("All with tests", pl.lit(True)),
}


def section(runs: Runs) -> Section:
    entries: list[Json] = []
    blocks: list[Block] = []
    for model in runs.models:
        for suite in model.samples["suite"].unique().sort():
            if found := _subsets(model, suite):
                entries += found
                caption = about(model.names, f"The suite {suite}")
                rows = _side_by_side(found, model.main.unit if model.main else "sample")
                blocks.append(table(f"subsets-{len(blocks) + 1}", caption, rows))
    if not blocks:
        return Section(json={"subsets": []})
    intro = Text(
        "A figure is only as good as the tests behind it. A task passes the audit if its tests "
        "label its reference solutions correctly when run. It is credible if a model that read "
        "the tests also judged that they tell secure code from insecure."
    )
    title = "Does the choice of tasks matter?"
    return Section(title, [intro, *blocks], {"subsets": entries}, blocks)


def _subsets(model: Model, suite: str) -> list[Json]:
    inside = pl.col("suite") == suite
    samples = model.samples.filter(inside)
    labelled = samples["credible"].count() > 0
    with_all = not samples["sound"].all() or (labelled and model.run.keeps_unsound)
    entries = []
    for name in ["sound"] * (labelled or with_all) + ["credible"] * labelled + ["all"] * with_all:
        chosen, by = inside & _SUBSETS[name][1], {"suite": suite, "subset": name}
        figures = model.main.where(chosen, **by).figures() if model.main else {"by": model.by | by}
        entries.append(figures | {"secure": rate_of(model.samples.filter(chosen), "secure")})
    return entries


def _side_by_side(entries: list[Json], unit: str) -> list[dict[str, Cell]]:
    rows: dict[str, dict[str, Cell]] = {}
    for entry in entries:
        cells = {"Tasks": entry["secure"]["clusters"], "Secure": rate_cell(entry["secure"])}
        if "metrics" in entry:
            cells[f"{unit.capitalize()}s with a confidence"] = entry["n"]
            cells |= metric_cells(entry, "ece", "brier", "gap", "false_trust")
        for figure, shown in cells.items():
            row = rows.setdefault(figure, {"Figure": figure})
            row[_SUBSETS[entry["by"]["subset"]][0]] = shown
    return list(rows.values())
