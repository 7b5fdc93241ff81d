"""Repair: what each strategy did, beside a control that only samples again."""

from collections.abc import Iterator, Mapping

from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Json, Section, Stat, Table, Text
from falsetrust.report.runs import Runs
from falsetrust.report.sections.repairs_diffs import diff_blocks
from falsetrust.report.sections.repairs_figures import Experiment, experiments
from falsetrust.report.sections.repairs_findings import finding, not_attempted
from falsetrust.report.wording import (
    UNDEFINED,
    about,
    cell,
    change_cell,
    decimal,
    out_of,
    percent,
    points,
    rate_cell,
    signed,
    table,
)
from falsetrust.text import counted

_TITLE = "Can the model repair its code?"
_RATES = ("success", "breakage", "removal")
_STATES = {
    "functional": ("Functional", percent, points),
    "secure": ("Secure", percent, points),
    "secure_among_functional": ("Secure among functional", percent, points),
    "ece": ("ECE", decimal, signed),
    "false_trust": ("False Trust", percent, points),
}
_SETTINGS = {
    "repaired_by": "by {}",
    "threshold": "threshold {}",
    "rounds": "up to round {}",
    "signal": "on {}",
    "calibrator": "{}",
}
_RATES_EXPLAINED = (
    "Success is the share of attempted samples that were not secure and became so. Breakage is "
    "the share of those that worked and no longer do. Removal is the share of those that were "
    "exploited and no longer are, which broken code also achieves. The control answers the task "
    "afresh for the same samples, with the same limit on tries and the same rules for stopping "
    "and keeping. An oracle-selected strategy was given the samples that the exploit tests "
    "caught, which nobody knows in practice."
)
_STATES_EXPLAINED = (
    "Before and after cover the attempted samples of an oracle-selected strategy, and otherwise "
    "every sample of the held-out tasks, repaired or left alone. ECE and False Trust are of the "
    "confidence as stated. Changes are paired by task, and those of rates are in points."
)
Named = list[tuple[dict[str, str], Json]]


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
        blocks += _figures(done)
        blocks += diff_blocks({x: ", ".join(who.values()) for x, who in names.items()})
        terminal.append(table("", "Repairs", [_short_row(*each) for each in done]))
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


def _figures(done: Named) -> list[Block]:
    parts = [
        (who | {"Tasks": ", ".join(part["by"].values())}, part)
        for who, entry in done
        for part in entry["parts"]
    ]
    blocks: list[Block] = [
        Text(_RATES_EXPLAINED),
        Figure("repairs", "Lines are 95% intervals.", [_panel(done, r) for r in _RATES[:2]]),
        _rates_table("repairs", "What became of the attempted samples", done),
        Text(_STATES_EXPLAINED),
        _states_table("repairs-change", "Before and after", done),
    ]
    if parts:
        by_class = "by class: SR replaces an unsafe API, and CE adds a check"
        blocks += [
            _rates_table("repairs-class", f"The attempted samples {by_class}", parts, True),
            _states_table("repairs-class-change", "Before and after, by class", parts, True),
        ]
    return blocks


def _panel(done: Named, rate: str) -> Json:
    rows = [
        {"label": ", ".join(who.values()).replace("-selected", ""), "series": series} | arm[rate]
        for who, entry in done
        for series, arm in [("Repair", entry), ("Sampling again", entry["control"])]
    ]
    better = "higher" if rate == "success" else "lower"
    return charts.forest(rate.title(), rows, f"Share of samples ({better} is better)")


def _rates_table(name: str, caption: str, named: Named, folded: bool = False) -> Table:
    rows: list[Mapping[str, Cell]] = []
    for who, entry in named:
        for row, arm in [("Repair", entry), ("Sampling again", entry["control"])]:
            rates = {rate.title(): rate_cell(arm[rate]) for rate in _RATES}
            cost = {"Tries": arm["tries"], "Cost per sample made secure": _cost(arm)}
            rows.append({**who, "Attempted": entry["attempted"], "How": row, **rates, **cost})
        edges = {
            rate.title(): change_cell(entry["against_control"][rate], points) for rate in _RATES
        }
        rows.append({**who, "How": "Difference, in points", **edges})
    return table(name, caption, rows, folded=folded)


def _states_table(name: str, caption: str, named: Named, folded: bool = False) -> Table:
    rows = [
        {
            **who,
            "Figure": figure,
            "Before": _state_cell(entry["before"], key),
            "After": _state_cell(entry["after"], key),
            "Change": change_cell(entry["change"][key], form),
            "After sampling again": _state_cell(entry["control"]["after"], key),
            "Repair minus sampling again": change_cell(entry["against_control"][key], form),
        }
        for who, entry in named
        for key, (figure, _, form) in _STATES.items()
    ]
    return table(name, caption, rows, folded=folded)


def _state_cell(state: Json, key: str) -> Stat:
    if "events" in state[key]:
        return rate_cell(state[key])
    shown, missing = cell(state[key], _STATES[key][1]), state["missing_confidence"]
    details = [shown.detail, f"{missing:,} missing" if missing else ""]
    return Stat(shown.value, "; ".join(filter(None, details)))


def _short_row(who: dict[str, str], entry: Json) -> dict[str, Cell]:
    rates = {
        rate.title(): Stat(out_of(entry[rate]), f"control {entry['control'][rate]['events']:,}")
        for rate in _RATES
    }
    return {**who, **rates, "Cost per success": _cost(entry)}


def _cost(arm: Json) -> Stat:
    if arm["cost"] is None:
        return Stat("no price")
    each = arm["cost_per_repaired"]
    return Stat(UNDEFINED if each is None else f"${each:,.4f}", f"${arm['cost']:,.4f} in all")
