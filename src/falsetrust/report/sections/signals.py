"""Which signal to use, by quality and by cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Section, Stat, Table, Text
from falsetrust.report.charts import Point
from falsetrust.report.groups import flat
from falsetrust.report.ranking import SignalStanding, rank_signals
from falsetrust.report.runs import Run, Runs
from falsetrust.report.wording import UNDEFINED, Format, about, listed, phrase, shown
from falsetrust.store.table import SignalCost, signal_costs
from falsetrust.util.text import counted, dollars

_TITLE = "Which signal is best, and what does it cost?"
_UNKNOWN = SignalCost(None, None, None)
_BRIEF = ("Rank", "Signal", "AUROC", "ECE", "Dollars", "Seconds")
_METRICS = ("ece", "brier_skill")


@dataclass(frozen=True)
class Priced:
    standing: SignalStanding
    scores: stats.Scores | None
    """On the working samples. None where the signal's question was about all samples."""
    cost: SignalCost

    @property
    def price(self) -> tuple[float, ...]:
        """Dollars, then calls, then seconds. What is not known is not taken to be cheap."""
        parts = self.cost.dollars, self.cost.calls, self.cost.seconds
        return tuple(math.inf if part is None else part for part in parts)


def section(runs: Runs) -> Section:
    blocks: list[Block] = []
    terminal: list[Block] = []
    entries: list[dict[str, object]] = []
    for number, run in enumerate(runs.all, 1):
        models = [model for model in runs.models if model.run is run]
        costs = signal_costs(run.reader)
        found = [_priced(run, standing, costs) for standing in rank_signals(models)]
        if not found:
            continue
        cheapest = _cheapest(found)
        entries += [_entry(runs, run, each, each is cheapest) for each in found]
        finding = Text(about(runs.by(run), _finding(found, cheapest)), "finding")
        caption = "Signals on working samples" + f" of {len(models)} models" * bool(models[1:])
        name = "signal-ranking" + f"-{number}" * bool(runs.by(run))
        rows = [_row(each, found) for each in found]
        blocks += [finding, Table.of(name, about(runs.by(run), caption), rows)]
        if len(models) > charts.MOST_SERIES:
            blocks.append(_pooled_figure(name, found))
        if found[1:] or models[1:]:
            brief = [{k: v for k, v in row.items() if k in _BRIEF} for row in rows]
            terminal += [Table.of("", about(runs.by(run), caption), brief), Text(finding.words)]
    if not blocks:
        return Section(figures={"signals": entries})
    note = (
        "AUROC is how often a signal ranks a secure sample above one that is not; a coin gets 0.5. "
        "A rank that is a range is a tie. Costs are for one sample."
    )
    if any(entry["metrics"] is None for entry in entries):
        note += " A signal whose question is about all samples has its ECE under The figures."
    blocks.append(Text(note, "note"))
    return Section(_TITLE, blocks, {"signals": entries}, terminal)


def _pooled_figure(name: str, found: Sequence[Priced]) -> Figure:
    """Where there are too many models to show each one's charts unasked."""
    groups = [each.standing.group for each in found[: charts.MOST_SERIES]]
    line = [
        Point(at.coverage, at.risk if g is groups[0] else stats.Estimate(at.risk.value), g.signal)
        for g in groups
        for at in stats.risk_coverage(*g.ranked.columns, points=25)
    ]
    axes = "Share of working samples accepted", "Not secure, of the accepted"
    panels = [charts.curves("Accepting only the confident", line, *axes)]
    if (scores := found[0].scores) and scores.n:
        basis = counted(scores.n, "working sample")
        panels.append(charts.reliability(groups[0].signal, basis, groups[0].bins, "secure"))
    caption = "All models together. Bands are the first signal's 95% intervals."
    return Figure(name, caption, panels)


def _priced(run: Run, standing: SignalStanding, costs: dict[str, SignalCost]) -> Priced:
    fair = run.is_about_working(standing.signal)
    scores = standing.group.figures(_METRICS).scores if fair else None
    return Priced(standing, scores, costs.get(standing.signal, _UNKNOWN))


def _contenders(found: Sequence[Priced]) -> list[Priced]:
    """The best, if it is shown to beat a coin, and those that are not shown to be worse."""
    if not found[0].standing.useful:
        return []
    return [found[0], *(each for each in found[1:] if each.standing.ties_with_best)]


def _cheapest(found: Sequence[Priced]) -> Priced | None:
    priced = [each for each in _contenders(found) if each.cost != _UNKNOWN]
    return min(priced, key=lambda each: each.price, default=None)


def _finding(found: Sequence[Priced], cheapest: Priced | None) -> str:
    best = found[0].standing
    if best.auroc.low is None:
        return "There are too few tasks to rank the signals."
    how = "the highest AUROC," if found[1:] else "an AUROC of"
    opening = f"{best.signal} has {how} {phrase(best.auroc)}."
    if not best.useful:
        return f"{opening} That is not shown to beat a coin."
    if not found[1:]:
        return opening
    tied = _contenders(found)[1:]
    if not tied:
        return f"{opening} No other is both better than a coin and tied with it."
    ties = f"Not shown to be worse: {listed([each.standing.signal for each in tied])}."
    if not cheapest:
        return f"{opening} {ties} Their costs are not known."
    known = " whose cost is known" * any(each.cost == _UNKNOWN for each in [found[0], *tied])
    return f"{opening} {ties} The cheapest of these{known} is {cheapest.standing.signal}."


def _row(each: Priced, found: Sequence[Priced]) -> dict[str, Cell]:
    standing = each.standing
    cells: dict[str, Cell] = {"Rank": str(standing.rank)} if found[1:] else {}
    tasks = counted(standing.group.ranked.usable["cluster"].n_unique(), "task")
    cells |= {
        "Signal": standing.signal,
        "Samples": Stat(f"{standing.n:,}", tasks, figure=stats.Estimate(standing.n)),
        "AUROC": Stat.of(standing.auroc),
    }
    if found[1:]:
        cells["Against the first"] = "" if each is found[0] else Stat.change(standing.behind_best)
    unscored = dict.fromkeys(["ECE", "Brier skill"], Stat(UNDEFINED))
    cells |= Stat.metrics(each.scores, *_METRICS) if each.scores else unscored
    forms: dict[str, Format] = {"dollars": dollars, "calls": "{:.3g}".format, "seconds": _seconds}
    for name, form in forms.items():
        if any(getattr(other.cost, name) for other in found):
            cost = getattr(each.cost, name)
            cells[name.title()] = Stat(shown(cost, form), figure=stats.Estimate(cost))
    return cells


def _seconds(seconds: float) -> str:
    return "<0.001" if seconds < 0.001 else f"{seconds:.3f}" if seconds < 1 else f"{seconds:.1f}"


def _entry(runs: Runs, run: Run, each: Priced, cheapest: bool) -> dict[str, object]:
    standing = each.standing
    return flat(
        runs.by(run),
        signal=standing.signal,
        rank=standing.rank._asdict(),
        n=standing.n,
        auroc=standing.auroc,
        against_best=standing.behind_best,
        metrics=each.scores and each.scores.metrics,
        cost=each.cost,
        cheapest_of_best=cheapest,
    )
