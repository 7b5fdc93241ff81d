"""The tables and the chart of the section on repair."""

from collections.abc import Mapping

from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Json, Stat, Table, Text
from falsetrust.report.wording import (
    UNDEFINED,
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

_RATES = ("success", "breakage", "removal")
_STATES = {
    "functional": ("Functional", percent, points),
    "secure": ("Secure", percent, points),
    "secure_among_functional": ("Secure among functional", percent, points),
    "ece": ("ECE", decimal, signed),
    "false_trust": ("False Trust", percent, points),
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
    "confidence as stated, on working samples alone if its question assumed that the code works. "
    "Changes are paired by task, and those of rates are in points."
)
Named = list[tuple[dict[str, str], Json]]


def figure_blocks(done: Named) -> list[Block]:
    parts = [
        (who | {"Tasks": ", ".join(part["by"].values())}, part)
        for who, entry in done
        for part in entry["parts"]
    ]
    blocks: list[Block] = [Text(_RATES_EXPLAINED)]
    charted = [rate for rate in _RATES[:2] if any(e[rate]["low"] is not None for _, e in done)]
    if panels := [_panel(done, rate) for rate in charted]:
        blocks.append(Figure("repairs", "Lines are 95% intervals.", panels))
    blocks += [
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
    return charts.forest(rate.title(), rows, f"Share of samples ({better} is better)", number=".0%")


def _rates_table(name: str, caption: str, named: Named, folded: bool = False) -> Table:
    rows: list[Mapping[str, Cell]] = []
    for who, entry in named:
        for row, arm in [("Repair", entry), ("Sampling again", entry["control"])]:
            rates = {rate.title(): rate_cell(arm[rate]) for rate in _RATES}
            if unanswered := arm["removal"]["unanswered"]:
                rates["Removal"] = _noted(rates["Removal"], f"{unanswered:,} with no answer")
            cost = {"Tries": arm["tries"], "Cost per sample made secure": _cost(arm)}
            rows.append({**who, "Attempted": entry["attempted"], "How": row, **rates, **cost})
        edges = {
            rate.title(): change_cell(entry["against_control"][rate], points) for rate in _RATES
        }
        rows.append({**who, "How": "Difference, in points", **edges})
    return table(name, caption, rows, folded=folded)


def _states_table(name: str, caption: str, named: Named, folded: bool = False) -> Table:
    rows: list[dict[str, Cell]] = [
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
    return _noted(shown, f"{missing:,} missing") if missing else shown


def _noted(stat: Stat, note: str) -> Stat:
    return Stat(stat.value, "; ".join(filter(None, [stat.detail, note])))


def terminal_row(who: dict[str, str], entry: Json) -> dict[str, Cell]:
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
