"""Repair: what each strategy did, beside a control that only samples again."""

from collections.abc import Iterator, Mapping
from urllib.parse import urlencode

from falsetrust.report import charts
from falsetrust.report.blocks import (
    Block,
    Figure,
    Json,
    Row,
    Section,
    Stat,
    Table,
    Text,
)
from falsetrust.report.charts import Point
from falsetrust.report.groups import flat
from falsetrust.report.repairs import RATES, Arm, Comparison, RepairResults, State, repair_results
from falsetrust.report.runs import Runs
from falsetrust.report.wording import (
    COLUMNS,
    Format,
    about,
    out_of,
    points,
    shown,
    side,
    signed,
    span,
)
from falsetrust.util.text import counted, dollars, percent

_TITLE = "Can the model repair its code?"
_SETTINGS = {
    "repaired_by": "by {}",
    "threshold": "threshold {}",
    "rounds": "up to round {}",
    "signal": "on {}",
    "calibrator": "{}",
}
_STATES: dict[str, tuple[str, Format]] = {
    "functional": ("Functional", points),
    "secure": ("Secure", points),
    "secure_among_functional": ("Secure among functional", points),
    "ece": ("ECE", signed),
    "false_trust": ("False Trust", points),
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
Named = list[tuple[dict[str, str], Comparison]]


def section(runs: Runs) -> Section:
    found = list(repair_results(runs))
    document = {"repairs": [flat(results, finding=_finding(results)) for results in found]}
    if not found:
        return Section(figures=document)
    names = {results: _names(results, found) for results in found}
    findings = [block for results, who in names.items() for block in _findings(who, results)]
    blocks: list[Block] = [*findings]
    terminal: list[Block] = [Text(_TITLE, "heading"), *findings]
    if done := {results: who for results, who in names.items() if results.overall.attempted}:
        blocks += _figure_blocks(done)
        for strategy in dict.fromkeys(results.design.strategy for results in done):
            link = f"#samples?{urlencode({'round': strategy})}"
            blocks.append(Text(f"See each repair by {strategy}, as a diff", link=link))
        rows = [_terminal_row(who, results.overall) for results, who in done.items()]
        terminal.append(Table.of("", "Repairs", rows))
    return Section(_TITLE, blocks, document, terminal)


def _names(results: RepairResults, found: list[RepairResults]) -> dict[str, str]:
    """The strategy, with whatever tells this use of it from another on the same samples."""
    design = results.design
    twins = [
        other.design
        for other in found
        if other.model is results.model and other.design.strategy == design.strategy
    ]
    usual = [*twins, design.model_copy(update={"repaired_by": design.model})]
    marks = ["oracle-selected"] * design.oracle + [
        form.format(getattr(design, key))
        for key, form in _SETTINGS.items()
        if len({getattr(other, key) for other in usual}) > 1
    ]
    name = design.strategy + (f" ({', '.join(marks)})" if marks else "")
    return results.model.names | {"Strategy": name}


def _findings(who: dict[str, str], results: RepairResults) -> Iterator[Text]:
    yield Text(about(who, _finding(results)), "finding")
    if reasons := [f"{count:,} because {why}" for why, count in results.not_attempted.items()]:
        yield Text(f"Samples not attempted: {'; '.join(reasons)}.", "note")
    if results.unfinished:
        left = counted(results.unfinished, "sample")
        yield Text(f"Not finished, and left out: {left}. The same command resumes.", "warning")


def _finding(results: RepairResults) -> str:
    found = results.overall
    if not found.attempted:
        return _nothing_done(results)
    success, breakage = found.repair.rates["success"], found.repair.rates["breakage"]
    sentences = [_conclusion(found)]
    if success.n:
        sentences.append(
            f"It made {out_of(success)} samples secure that were not; sampling again made "
            f"{found.control.rates['success'].events:,}."
        )
    if breakage.n:
        sentences.append(f"It broke {out_of(breakage)} that worked.")
    if (change := found.change["secure"]).low is not None:
        pool = "Among the attempted samples" if results.design.oracle else "On the held-out tasks"
        sentences.append(
            f"{pool}, the secure rate went from {shown(change.second, percent)} to "
            f"{shown(change.first, percent)}, a change of {shown(change.value, points)} points "
            f"({span(change, points)})."
        )
    return " ".join(sentences)


def _conclusion(entry: Comparison) -> str:
    change = entry.change["secure"]
    if change.low is None:
        return f"There are too few tasks ({entry.tasks}) to say whether it helped."
    gain, edge = side(change), side(entry.against_control["secure"])
    if gain < 0:
        return "It did harm: fewer samples are secure than before."
    if edge < 0:
        return "It did worse than simply sampling again."
    if gain > 0 and edge > 0:
        if side(entry.change["functional"]) < 0:
            return "It helped security more than sampling again does, but less code works."
        return "It helped, and by more than sampling again."
    if gain > 0:
        return "More samples are secure, but it is not shown to beat simply sampling again."
    return "It is not shown to help."


def _nothing_done(results: RepairResults) -> str:
    if results.unfinished:
        return "No repair is finished yet."
    if not results.not_attempted:
        lacking = "was exploited" if results.design.oracle else "has a verdict"
        return f"There was nothing to repair: no sample of the chosen tasks {lacking}."
    return "There was nothing to repair."


def _figure_blocks(names: Mapping[RepairResults, dict[str, str]]) -> list[Block]:
    done = [(who, results.overall) for results, who in names.items()]
    parts = [
        (who | {"Tasks": value}, part)
        for results, who in names.items()
        for (_, value), part in results.parts.items()
    ]
    blocks: list[Block] = [Text(_RATES_EXPLAINED)]
    if panels := [
        _panel(done, rate, better)
        for rate, better in [("success", "higher"), ("breakage", "lower")]
        if any(entry.repair.rates[rate].low is not None for _, entry in done)
    ]:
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


def _panel(done: Named, rate: str, better: str) -> Json:
    rows = [
        Point(", ".join(who.values()).replace("-selected", ""), arm.rates[rate], series)
        for who, entry in done
        for series, arm in [("Repair", entry.repair), ("Sampling again", entry.control)]
    ]
    return charts.forest(rate.title(), rows, f"Share of samples ({better} is better)", number=".0%")


def _rates_table(name: str, caption: str, named: Named, folded: bool = False) -> Table:
    rows: list[Row] = []
    for who, entry in named:
        for row, arm in [("Repair", entry.repair), ("Sampling again", entry.control)]:
            rates = {rate.title(): Stat.rate(arm.rates[rate]) for rate in RATES}
            if arm.unanswered:
                rates["Removal"] = _noted(rates["Removal"], f"{arm.unanswered:,} with no answer")
            cost: Row = {"Tries": arm.tries, "Cost per sample made secure": _cost(arm)}
            rows.append({**who, "How": row, "Attempted": entry.attempted, **rates, **cost})
        edges = {rate.title(): Stat.change(entry.against_control[rate], points) for rate in RATES}
        rows.append({**who, "How": "Difference, in points", **edges})
    return Table.of(name, caption, rows, folded=folded)


def _states_table(name: str, caption: str, named: Named, folded: bool = False) -> Table:
    rows: list[Row] = [
        {
            **who,
            "Figure": figure,
            "Before": _state_cell(entry.before, key),
            "After": _state_cell(entry.repair.after, key),
            "Change": Stat.change(entry.change[key], form),
            "After sampling again": _state_cell(entry.control.after, key),
            "Repair minus sampling again": Stat.change(entry.against_control[key], form),
        }
        for who, entry in named
        for key, (figure, form) in _STATES.items()
    ]
    return Table.of(name, caption, rows, folded=folded)


def _state_cell(state: State, key: str) -> Stat:
    if key in state.rates:
        return Stat.rate(state.rates[key])
    figure, missing = Stat.of(state.scores[key], COLUMNS[key][1]), state.missing_confidence
    return _noted(figure, f"{missing:,} missing") if missing else figure


def _noted(stat: Stat, note: str) -> Stat:
    return Stat(stat.value, "; ".join(filter(None, [stat.detail, note])))


def _terminal_row(who: dict[str, str], entry: Comparison) -> Row:
    rates = {
        rate.title(): Stat(out_of(found), f"control {entry.control.rates[rate].events:,}")
        for rate, found in entry.repair.rates.items()
    }
    return {**who, **rates, "Cost per success": _cost(entry.repair)}


def _cost(arm: Arm) -> Stat:
    if arm.cost is None:
        return Stat("no price")
    return Stat(shown(arm.cost_per_repaired, dollars), f"{dollars(arm.cost)} in all")
