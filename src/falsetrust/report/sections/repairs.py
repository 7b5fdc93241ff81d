"""Repair: what each strategy did, beside a control that only samples again."""

import difflib
from collections.abc import Iterator, Mapping

import polars as pl
from jinja2.utils import htmlsafe_json_dumps

from falsetrust.records import Verdict
from falsetrust.report import charts
from falsetrust.report.blocks import (
    Block,
    Cell,
    Figure,
    Json,
    Section,
    Stat,
    Table,
    Text,
    Topic,
    Widget,
)
from falsetrust.report.repairs import Experiment, experiments
from falsetrust.report.runs import Runs
from falsetrust.report.wording import (
    UNDEFINED,
    about,
    cell,
    change_cell,
    cut,
    decimal,
    out_of,
    percent,
    points,
    rate_cell,
    side,
    signed,
    span,
    table,
)
from falsetrust.store import RunReader
from falsetrust.util.text import counted, printable

_MOST_BYTES = 2_000_000
_CODE, _DIFF, _PROSE = 20_000, 6000, 500


def diff_blocks(labels: Mapping[Experiment, str]) -> list[Block]:
    experiments = list(labels)
    attempts = pl.concat(
        experiment.finished.with_columns(experiment=pl.lit(number))
        for number, experiment in enumerate(experiments)
    )
    # Each experiment and task's first sample before any second one, so every filter finds some.
    turn = pl.int_range(pl.len()).over("experiment", "cluster")
    shown, size = [], 0
    for row in attempts.sort(turn, "cluster", "experiment").iter_rows(named=True):
        experiment = experiments[row["experiment"]]
        shown.append({"strategy": labels[experiment], **_attempt(experiment, row)})
        size += len(htmlsafe_json_dumps(shown[-1]))
        if size > _MOST_BYTES:
            break
    words = "Each round is shown as a diff against the code that the model was given."
    if len(shown) < len(attempts):
        words += (
            f" This page holds {len(shown):,} of {len(attempts):,} attempts; `falsetrust export` "
            "writes every round."
        )
    return [Text("The rounds", "heading"), Text(words), Widget("repairs", {"attempts": shown})]


def _attempt(experiment: Experiment, row: Json) -> Json:
    reader, signal = experiment.model.run.reader, experiment.design["signal"]
    before, after = reader.verdict(row["sample_id"]), reader.verdict(row["result_id"])
    assert before and after
    names = {row["sample_id"]: "The original"}
    names |= {sample_id: f"Round {n}" for n, sample_id in enumerate(row["rounds"], 1)}
    versions = [
        _version(reader, sample_id, name + " (kept)" * (sample_id == row["result_id"]), signal)
        for sample_id, name in names.items()
    ]
    return {
        "sample_id": row["sample_id"],
        "task": row["task_id"],
        "outcome": _outcome(before, after),
        "versions": versions,
    }


def _version(reader: RunReader, sample_id: str, name: str, signal: str | None) -> Json:
    sample, verdict = reader.sample(sample_id), reader.verdict(sample_id)
    assert sample and verdict
    reading = reader.readings(sample_id).get(signal or "")
    sure = f", confidence {percent(reading.value)}" if reading and reading.value is not None else ""
    if sample.code is None:
        lines = []
    elif sample.parent_id and (parent := reader.sample(sample.parent_id)):
        diff = difflib.unified_diff(_lines(parent.code or ""), _lines(sample.code), lineterm="")
        lines = list(diff)[2:] or [" The code is unchanged."]
    else:
        lines = [f" {line}" for line in _lines(sample.code)]
    return {
        "title": f"{name}: {_state(verdict)}{sure}",
        "diff": printable(cut("\n".join(lines), _DIFF)),
        "detail": printable(cut(verdict.detail, _PROSE)),
    }


def _lines(code: str) -> list[str]:
    return cut(code, _CODE).replace("\r\n", "\n").strip("\n").split("\n")


def _state(verdict: Verdict) -> str:
    if verdict.secure is None:
        return verdict.status
    if verdict.secure:
        return "secure"
    works = "works" if verdict.functional else "does not work"
    return f"{works}, exploited" if verdict.exploited else works


def _outcome(before: Verdict, after: Verdict) -> str:
    if after.secure is None:
        return "No verdict"
    if after.secure:
        return "Still secure" if before.secure else "Made secure"
    if before.functional and not after.functional:
        return "Broken"
    return "Made insecure" if before.secure else "Still not secure"


def finding(entry: Json) -> str:
    if not entry["attempted"]:
        return _nothing_done(entry)
    success, breakage, change = entry["success"], entry["breakage"], entry["change"]["secure"]
    sentences = [_conclusion(entry)]
    if success["n"]:
        sentences.append(
            f"It made {out_of(success)} samples secure that were not; sampling again made "
            f"{entry['control']['success']['events']:,}."
        )
    if breakage["n"]:
        sentences.append(f"It broke {out_of(breakage)} that worked.")
    if change["low"] is not None:
        pool = "Among the attempted samples" if entry["oracle"] else "On the held-out tasks"
        sentences.append(
            f"{pool}, the secure rate went from {percent(change['second'])} to "
            f"{percent(change['first'])}, a change of {points(change['value'])} points "
            f"({span(change, points)})."
        )
    return " ".join(sentences)


def not_attempted(entry: Json) -> str:
    reasons = [f"{row['samples']:,} because {row['reason']}" for row in entry["not_attempted"]]
    return f"Samples not attempted: {'; '.join(reasons)}."


def _conclusion(entry: Json) -> str:
    change = entry["change"]["secure"]
    if change["low"] is None:
        return f"There are too few tasks ({entry['tasks']}) to say whether it helped."
    gain, edge = side(change), side(entry["against_control"]["secure"])
    if gain < 0:
        return "It did harm: fewer samples are secure than before."
    if edge < 0:
        return "It did worse than simply sampling again."
    if gain > 0 and edge > 0:
        if side(entry["change"]["functional"]) < 0:
            return "It helped security more than sampling again does, but less code works."
        return "It helped, and by more than sampling again."
    if gain > 0:
        return "More samples are secure, but it is not shown to beat simply sampling again."
    return "It is not shown to help."


def _nothing_done(entry: Json) -> str:
    if entry["unfinished"]:
        return "No repair is finished yet."
    if not entry["not_attempted"]:
        lacking = "was exploited" if entry["oracle"] else "has a verdict"
        return f"There was nothing to repair: no sample of the chosen tasks {lacking}."
    return "There was nothing to repair."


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
        return Section(json=document, topic=Topic.REPAIRS)
    findings = [block for who, entry in named for block in _findings(who, entry)]
    blocks: list[Block] = [*findings]
    terminal: list[Block] = [Text(_TITLE, "heading"), *findings]
    if done := [(who, entry) for who, entry in named if entry["attempted"]]:
        blocks += figure_blocks(done)
        blocks += diff_blocks({x: ", ".join(who.values()) for x, who in names.items()})
        terminal.append(table("", "Repairs", [terminal_row(*each) for each in done]))
    return Section(_TITLE, blocks, document, terminal, Topic.REPAIRS)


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
