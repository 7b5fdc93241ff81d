"""Repair: what each strategy did, beside a control that only samples again."""

from collections.abc import Iterator

from falsetrust.report.blocks import Block, Json, Section, Text
from falsetrust.report.runs import Runs
from falsetrust.report.sections.repairs_diffs import diff_blocks
from falsetrust.report.sections.repairs_figures import Experiment, experiments
from falsetrust.report.sections.repairs_findings import finding, not_attempted
from falsetrust.report.sections.repairs_tables import figure_blocks, terminal_row
from falsetrust.report.wording import (
    about,
    table,
)
from falsetrust.text import counted

_TITLE = "Can the model repair its code?"
_SETTINGS = {
    "repaired_by": "by {}",
    "threshold": "threshold {}",
    "rounds": "up to round {}",
    "signal": "on {}",
    "calibrator": "{}",
}


def section(runs: Runs) -> Section:
    found = list(experiments(runs))
    names = {experiment: _names(experiment, found) for experiment in found}
    entries = {experiment: experiment.figures() for experiment in found}
    named = [(names[x], entry | {"finding": finding(entry)}) for x, entry in entries.items()]
    document = {"repairs": [entry for _, entry in named]}
    if not found:
        return Section(json=document)
    findings = [block for who, entry in named for block in _findings(who, entry)]
    blocks: list[Block] = [*findings]
    terminal: list[Block] = [Text(_TITLE, "heading"), *findings]
    if done := [(who, entry) for who, entry in named if entry["attempted"]]:
        blocks += figure_blocks(done)
        blocks += diff_blocks({x: ", ".join(who.values()) for x, who in names.items()})
        terminal.append(table("", "Repairs", [terminal_row(*each) for each in done]))
    return Section(_TITLE, blocks, document, terminal)


def _names(experiment: Experiment, found: list[Experiment]) -> dict[str, str]:
    """The strategy, with whatever tells this use of it from another on the same samples."""
    design = experiment.design
    twins = [
        other.design
        for other in found
        if other.model is experiment.model and other.design["strategy"] == design["strategy"]
    ]
    usual = [*twins, design | {"repaired_by": design["model"]}]
    marks = ["oracle-selected"] * design["oracle"] + [
        form.format(design[key])
        for key, form in _SETTINGS.items()
        if len({other.get(key) for other in usual}) > 1
    ]
    name = design["strategy"] + (f" ({', '.join(marks)})" if marks else "")
    return experiment.model.names | {"Strategy": name}


def _findings(who: dict[str, str], entry: Json) -> Iterator[Text]:
    yield Text(about(who, entry["finding"]), "finding")
    if entry["not_attempted"]:
        yield Text(not_attempted(entry), "note")
    if entry["unfinished"]:
        left = counted(entry["unfinished"], "sample")
        yield Text(f"Not finished, and left out: {left}. The same command goes on.", "warning")
