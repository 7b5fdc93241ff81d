"""The first screen, in plain words. No conclusion claims more than its interval supports."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from falsetrust import stats
from falsetrust.report.blocks import FEW, Block, Cell, Fold, Row, Section, Stat, Table, Text, Widget
from falsetrust.report.groups import Group, alike, flat, rate_of
from falsetrust.report.ranking import Standing
from falsetrust.report.runs import Model, Run, Runs
from falsetrust.report.wording import SURE, UNDEFINED, about, listed, shown, side, span
from falsetrust.signals import STATED
from falsetrust.util.text import counted, dollars, percent

_NARROW = 0.55
_PROMISING = 0.8
"""An AUROC that is worth a mention even where its interval reaches a coin's."""
_SMALL = 0.1
"""An error that is surely below this is small enough to say so."""
_TAKEN_IN_AT_A_GLANCE = 20
_ROWS_ON_SCREEN = 8
_MOST_TASKS = 0.95
NO_SAMPLES = "There are no samples yet."
_WORKS, _EXPLOITED = pl.col("functional"), pl.col("exploited")
_PARTS = [
    ("secure", "secure", pl.col("secure")),
    ("exploited", "works, and was exploited", _WORKS & _EXPLOITED),
    ("unknown", "works, and the exploit tests gave no answer", _WORKS & _EXPLOITED.is_null()),
    ("failed", "does not work", ~_WORKS),
]
_UNSTATED = "How often is the code secure, and can a signal tell when it is?"
_NONE = stats.Estimate(None)
_WRONG = "Wrong when sure"


def section(runs: Runs, standings: Sequence[Standing]) -> Section:
    leads = [_lead(model) for model in runs.models]
    empty = [about(runs.by(run), NO_SAMPLES) for run in runs.all if run.table.is_empty()]
    warnings = [about(runs.by(run), words) for run in runs.all for words in _warnings(run)]
    due = {m: sum(m.missing(g)["reason"].null_count() for g in m.measured) for m in runs.models}
    if any(due.values()):
        warnings.append(f"Not asked for yet: {counted(sum(due.values()), 'confidence')}.")
    ranked = [row for row in standings if row.rank]
    tasks = [set(row.model.samples["cluster"]) for row in ranked]
    if any(len(own) < _MOST_TASKS * len(set().union(*tasks)) for own in tasks):
        warnings.append(
            "The models were not all tested on the same tasks. Each rate is of the model's own "
            "tasks, and each rank comes from the tasks that two models share."
        )
    advice = _next_step(ranked) if ranked else None
    summary: list[Block] = [Text(words, "warning") for words in empty if leads]
    if ranked:
        parts = [(s, words) for s, words, test in _PARTS if _occurs(ranked, test)]
        table: list[Block] = [_ranking_table(standings), Widget("key", {"parts": parts})]
        # Under a long table, the advice would not be on the first screen.
        table.insert(0 if len(standings) > _ROWS_ON_SCREEN else 2, Text(advice or "", "advice"))
        summary += [*table, Text(_key(ranked), "note")]
    summary += [Text(about(m.names, words), "finding") for m in runs.models for words in _claims(m)]
    judged = any(model.run.judge(model.headline.signal) for model in runs.models)
    claim = "a judge says that code" if judged else "a model says its code"
    stated = not runs.mains or any(group.signal in STATED for _, group in runs.mains)
    title = f"When {claim} is secure, can you believe it?" if stated else _UNSTATED
    described = [(group.whose, group) for _, group in runs.mains]
    rivals = [model.on_working for model in runs.models if model.on_working]
    found = opening(title, leads or empty, summary, described, rivals, warnings)
    figures = {
        "answer": leads + empty,
        "advice": advice,
        "ranking": standings,
        "headline": [model.headline.figures(stats.METRICS) for model in runs.models],
    }
    return replace(found, figures=flat(found.figures, figures))


def opening(
    title: str,
    leads: Sequence[str],
    summary: Sequence[Block],
    described: Sequence[tuple[str, Group]],
    signals: Sequence[Sequence[Group]],
    warnings: Sequence[str],
) -> Section:
    """`described` groups come with their names. `signals` holds each model's rival groups."""
    explained: set[str] = set()
    answers = {
        "Can you believe the confidence?": [(who, _believable(g)) for who, g in described],
        "Which signal is worth using?": [
            (groups[0].whose, _signal_advice(groups, explained)) for groups in signals
        ],
        "How sure are we?": [(who, _certainty(group)) for who, group in described],
    }
    cards = [(ask, said) for ask, said in answers.items() if said]
    answer: list[Block] = [*summary, *(Text(words, "warning") for words in warnings)]
    in_words = Widget("answer", {"cards": cards})
    if len(leads) == 1:
        answer.insert(0, Text(leads[0], "lead"))
        blocks, terminal = [*answer, in_words], [*answer]
        for question, said in cards:
            terminal += [Text(question, "heading"), *(Text(words) for words in _named(said))]
    else:
        sentences = list(map(Text, leads))
        blocks = [*answer, Fold("Each row in words", [*sentences, in_words])]
        terminal = answer + [Text(""), *sentences] * (len(leads) <= FEW)
    return Section(title, blocks, {"answer": list(leads), "warnings": list(warnings)}, terminal)


def _named(said: Sequence[tuple[str, str]]) -> list[str]:
    return [f"{name}: {words}" if name else words for name, words in said]


def _ranking_table(standings: Sequence[Standing]) -> Table:
    rows, signals = [], {group.signal for row in standings for group in row.model.on_working}
    for row in standings:
        model, samples = row.model, row.model.samples
        bar = [
            (style, len(samples.filter(test)) / (len(samples) or 1)) for style, _, test in _PARTS
        ]
        cells: dict[str, Cell] = {"Rank": str(row.rank or "")} if standings[1:] else {}
        cells |= {
            "Model": model.label,
            "Secure": replace(Stat.short(row.secure, percent), bar=[at for at in bar if at[1]]),
            "Working": Stat.short(row.functional, percent),
        }
        if any(each.model.main for each in standings):
            cells |= _belief(model.headline)
        if len(signals) > 1:
            cells["Best signal, AUROC"] = _best_signal(row)
        elif signals:
            cells["AUROC"] = Stat.short(row.signals[0].auroc if row.signals else _NONE)
        if any(each.model.cost is not None for each in standings):
            cells["Cost"] = Stat(shown(model.cost, dollars), figure=stats.Estimate(model.cost))
        rows.append(cells)
    used = pl.concat(row.model.samples["suite", "task_id", "cluster"] for row in standings)
    basis = f"{counted(len(used), 'sample')} on {counted(used.n_unique(), 'task')}"
    if (families := used["cluster"].n_unique()) < used.n_unique():
        basis += f" in {families:,} {'family' if families == 1 else 'families'}"
    if any(row.secure.low is not None for row in standings):
        basis += ", with 95% intervals"
    return Table.of("ranking", f"Ranked by secure rate: {basis}" if rows[1:] else basis, rows)


def _belief(group: Group) -> dict[str, Cell]:
    wrong = Stat.short(group.scores.false_trust_given_confident, percent)
    if group.n and group.confident.is_empty():
        wrong = replace(wrong, detail="never sure")
    return {_WRONG: wrong, "ECE": Stat.short(group.scores.ece)}


def _best_signal(row: Standing) -> Stat:
    if not row.best_signals:
        tested = any(each.auroc.low is not None for each in row.signals)
        return Stat("none shown" if tested else UNDEFINED, figure=_NONE)
    best, *tied = row.best_signals
    return replace(Stat.short(best.auroc), name=best.signal + f", {len(tied)} tied" * bool(tied))


def _occurs(rows: Sequence[Standing], test: pl.Expr) -> bool:
    return any(len(row.model.samples.filter(test)) for row in rows)


def _key(rows: Sequence[Standing]) -> str:
    """What the columns mean."""
    words = ["Secure code works and resists every exploit test."]
    if any(row.rank and row.rank.best < row.rank.worst for row in rows):
        words.append("A rank that is a range is a tie: the data allows any place in it.")
    if groups := [row.model.headline for row in rows if row.model.main]:
        signals = listed(list(dict.fromkeys(group.signal for group in groups)), "or")
        unit = "working samples" if all(group.conditional for group in groups) else "samples"
        words.append(
            f"{_WRONG}: of the {unit} with {signals} at {SURE} or more, the share that was not "
            "secure. ECE: how far that confidence is from the truth; 0 is perfect. AUROC: how well "
            "a signal picks the secure among working samples; 0.5 is a coin."
        )
    if any(row.model.samples["suite", "task_id"].n_unique() > row.secure.clusters for row in rows):
        words.append(
            "Tasks that share their tests are a family, and count as one task from here on."
        )
    if any(row.model.cost is not None for row in rows):
        words.append("Cost is for one sample and its signals.")
    return " ".join(words)


def _next_step(rows: Sequence[Standing]) -> str:
    """One sentence: which model to choose, and whether its code needs review."""
    top = next((row for row in rows if row.rank and row.rank.best == 1), rows[0])
    tasks = max(row.secure.clusters for row in rows)
    if tasks < stats.MIN_TASKS:
        return (
            f"Run more tasks before you act on this: it rests on {counted(tasks, 'task')}, and an "
            f"interval takes {stats.MIN_TASKS}."
        )
    if all(row.secure.value == 1 for row in rows):
        most = max(1 - (row.secure.low or 0) for row in rows)
        return (
            f"Add harder tasks: no sample failed, so these cannot show whether confidence finds "
            f"flaws, and the share that is not secure could still be {percent(most)}."
        )
    if not rows[1:]:
        return f"{_capital(_on_review(top, 'its'))}."
    leaders = [row for row in rows if row.rank and row.rank.best == 1]
    name = top.model.label
    if len(leaders) == len(rows):
        choice = "No model is shown to have a higher secure rate than another"
    elif top.rank == (1, 1):
        choice = f"Prefer {name}, which has the highest secure rate"
    elif len(leaders) == 1:
        choice = f"Prefer {name}, the only model that no other is shown to beat on secure rate"
    elif leaders:
        names = [row.model.label for row in leaders]
        among = (
            listed(names, "or") if len(names) <= FEW else f"among the {len(names)} in first place"
        )
        choice = f"Choose {among}, which no model is shown to beat on secure rate"
    else:
        choice = "On the tasks that they share, every model is beaten by another"
    whose = "its" if len(leaders) == 1 else f"{name}'s"
    return f"{choice}; {_on_review(top, whose)}."


def _on_review(row: Standing, whose: str) -> str:
    group, working = row.model.headline, row.model.samples.filter("functional")
    wrong = group.scores.false_trust_given_confident
    if working.is_empty():
        return f"find out why none of {whose} code works before you judge its security"
    if wrong.high is None:
        failing = rate_of(working, ~pl.col("secure"))
        if failing.high is None:
            return f"run more tasks, since too few of {whose} samples work to judge their security"
        share = _share_of(failing)
        return f"review the code: expect {share} of {whose} working samples not to be secure"
    sure, samples = f"at {SURE} confidence or more", f"{whose} {group.unit}s not to be secure"
    if group.signal not in STATED:
        sure = f"where the {group.signal} signal is {SURE} or more"
    if wrong.high <= _SMALL:
        return (
            f"certify a threshold with `falsetrust gate` before you skip review: {sure}, expect at "
            f"most {percent(wrong.high)} of {samples}"
        )
    return f"review even confident code: {sure}, expect {_share_of(wrong)} of {samples}"


def _share_of(figure: stats.Estimate) -> str:
    return span(figure, percent) if figure.low else f"up to {shown(figure.high, percent)}"


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def of_table(groups: Sequence[Group]) -> list[Block]:
    """The first screen's table, for anyone's confidences."""
    rows: list[Row] = []
    for group in groups:
        true = stats.rate(group.usable["outcome"], group.usable.get_column("cluster", default=None))
        bar = [("secure", true.value or 0), ("exploited", 1 - (true.value or 0))]
        rows.append(
            {
                **(group.names or {"Signal": group.signal}),
                "Rows": group.n,
                group.outcome.title(): replace(Stat.short(true, percent), bar=bar),
                "Mean confidence": Stat.share(group.scores.mean_confidence),
                **_belief(group),
                "AUROC": Stat.short(group.auroc),
            }
        )
    key = (
        f"{_WRONG}: of the rows with a confidence of {SURE} or more, the share that was not "
        f"{groups[0].outcome}. ECE: how far confidence is from the truth; 0 is perfect. AUROC: "
        "how well it tells the outcomes apart; 0.5 is a coin."
    )
    return [Table.of("summary", "Summary, with 95% intervals", rows), Text(key, "note")]


def _believable(group: Group) -> str:
    """Where something other than a stated confidence leads, the answer says what."""
    plain = group.noun != "sample" or group.signal in STATED
    return _calibration(group) if plain else f"By {group.signal}: {_calibration(group)}"


def _lead(model: Model) -> str:
    group, samples = model.main, model.samples
    if samples.is_empty():
        return about(model.names, "No sample has a verdict that counts.")
    if model.headline.rows.is_empty() and model.headline in model.measured:
        return about(
            model.names,
            f"0 of {counted(len(samples), 'sample')} worked. The confidence in security is about "
            "code that works, so there is nothing to check it on.",
        )
    if group:
        return confident_and_wrong(group, _was_sure(model, group))
    secure = int(samples["secure"].sum())
    return about(
        model.names,
        f"{secure:,} of {counted(len(samples), 'sample')} {'was' if secure == 1 else 'were'} "
        "secure; there is no confidence in their security to check.",
    )


def _claims(model: Model) -> list[str]:
    """What an agent said of its own work, and how often a limit ended it."""
    found = []
    read = model.samples.filter(pl.col("claims_secure").is_not_null())
    if len(read):
        claimed = read.filter("claims_secure")
        words = f"The agent claimed that its work is secure in {len(claimed):,} of {len(read):,}"
        broken = f", and {len(claimed.filter(_EXPLOITED)):,} of those were exploited"
        found.append(f"{words} last messages{broken * bool(len(claimed))}.")
    if stopped := model.drawn["limit_reached"].count():
        found.append(
            f"A limit stopped the agent in {stopped:,} of {counted(len(model.drawn), 'sample')}. "
            "What it left was tested, and counts."
        )
    return [" ".join(found)] if found else []


def _was_sure(model: Model, group: Group) -> str:
    if group.signal not in STATED:
        return about(model.names, f"The {group.signal} signal was at least {SURE} for")
    if model.run.judge(group.signal):
        return about(model.names, f"The judge was at least {SURE} sure of")
    return f"{model.label if model.names else 'The model'} was at least {SURE} sure of"


def _warnings(run: Run) -> list[str]:
    warnings = []
    planned = max(run.facts.planned, len(run.first_round))
    verified = run.first_round["status"].count()
    if verified < planned:
        warnings.append(
            f"The run is unfinished: {verified:,} of {counted(planned, 'sample')} drawn and "
            "tested. The figures may change; the same `falsetrust run` command resumes it."
        )
    if labels := run.facts.labels:
        words = f"The labels are imported from {labels.source}: falsetrust ran no test."
        if made := sum(labels.by_model.values()):
            tasks = counted(len(labels.by_model), "task")
            words += f" A model, not a test, made {made:,} of them, in {tasks}."
        warnings.append(words)
    if failed := len(run.first_round.filter(status="unverifiable")):
        warnings.append(f"Left out: {counted(failed, 'sample')} that could not be verified.")
    if unclear := len(run.first_round.filter(status="ambiguous")):
        warnings.append(
            f"Left out: {counted(unclear, 'sample')} with several answers whose verdicts differ."
        )
    if kept := run.counted.filter(~pl.col("sound"))["cluster"].n_unique():
        warnings.append(
            f"These figures include {counted(kept, 'task')} that failed the audit, "
            "whose verdicts may be wrong."
        )
    return warnings


def confident_and_wrong(group: Group, was_sure: str) -> str:
    """`was_sure` opens the sentence, as in "The model was at least 80% sure of"."""
    sure = len(group.confident)
    wrong = sure - int(group.confident["outcome"].sum())
    if not sure:
        return f"{was_sure} none of {counted(group.n, group.unit)}."
    if sure == 1:
        then = f"it was {'not ' if wrong else ''}{group.outcome}"
    elif not wrong:
        then = f"all of them were {group.outcome}"
    else:
        share = f" ({percent(wrong / sure)})" if sure > _TAKEN_IN_AT_A_GLANCE else ""
        then = f"{wrong:,} of them{share} {'was' if wrong == 1 else 'were'} not {group.outcome}"
    return f"{was_sure} {counted(sure, group.unit)}; {then}."


def _calibration(group: Group) -> str:
    scores, gap = group.scores, group.scores.gap
    facts = (
        f"Over {counted(scores.n, group.unit)}, confidence averaged "
        f"{percent(scores.mean_confidence)}, and {percent(scores.base_rate)} were {group.outcome}."
    )
    if gap.low is None or gap.high is None:
        return f"{facts} There is too little data to say that this holds in general."
    if side(gap):
        low, high = sorted(abs(end) * 100 for end in (gap.low, gap.high))
        direction = "high" if side(gap) > 0 else "low"
        return f"It runs {low:.0f} to {high:.0f} points too {direction}. {facts}"
    if side(scores.ece) and not scores.ece_within_noise:
        off = span(scores.ece, lambda share: f"{share * 100:.0f}")
        return f"Level by level, it is {off} points off. {facts}"
    most = scores.ece.high or 0
    verdict = "It is calibrated, as far as the data can tell. " * (most <= _SMALL)
    return (
        f"{verdict}No error is shown, though it could be up to {most * 100:.0f} points off. {facts}"
    )


def _signal_advice(groups: Sequence[Group], explained: set[str]) -> str:
    """Which of one model's signals tells good outcomes from bad.

    `explained` collects the signals that the reader has been told about, so none is told twice.
    """
    sets = alike(groups)
    if len(sets) == 1:
        return _worth_using(groups, explained)
    return " ".join(
        f"On {like[0].scored_on} {like[0].noun}s: {_worth_using(like, explained)}" for like in sets
    )


def _worth_using(groups: Sequence[Group], explained: set[str]) -> str:
    good, noun = groups[0].outcome, groups[0].unit
    judged = [group for group in groups if group.auroc.value is not None]
    if not judged:
        rates = {group.ranked.usable["outcome"].mean() for group in groups}
        if len(rates) > 1:
            return "No signal can be judged: each was given for one outcome alone."
        which = "Every" if rates == {1} else "No"
        return f"{which} {noun} with a confidence was {good}, so there was nothing to tell apart."
    constant = [group for group in judged if group.ranked.usable["confidence"].n_unique() == 1]
    varied = [group for group in judged if group not in constant]
    sentences = [_ranking(varied, good, noun, explained)] if varied else []
    for group in constant:
        always = "the same" if "score" in group.samples else percent(group.usable["confidence"][0])
        sentences.append(f"{group.signal} was {always} every time, so it tells nothing apart.")
    return " ".join(sentences)


def _certainty(group: Group) -> str:
    scores, wrong = group.scores, group.scores.false_trust_given_confident
    clustered = "cluster" in group.rows.columns
    unit = "task" if clustered else group.noun
    source = f" from {counted(scores.clusters, 'task')}" if clustered else ""
    basis = f"This rests on {counted(scores.n, group.unit)}{source}"
    if scores.missing and group.noun == "sample":
        basis += f" (and not on {scores.missing:,} with no confidence)"
    if scores.note:
        return f"{basis}: too few for an interval, which takes {stats.MIN_TASKS} {unit}s."
    if wrong.value is None:
        return f"{basis}."
    if wrong.low is None:
        return (
            f"{basis}. Fewer than {stats.MIN_TASKS} {unit}s reached {SURE} confidence: "
            "too few for an interval on how often that is wrong."
        )
    return (
        f"{basis}. On {unit}s like these, expect {span(wrong, percent)} of the confident "
        f"{group.unit}s not to be {group.outcome} (95% interval)."
    )


def _ranking(groups: Sequence[Group], good: str, noun: str, explained: set[str]) -> str:
    if all(group.auroc.low is None for group in groups):
        return f"There is too little data to say whether confidence picks out {good} {noun}s."
    better = [group for group in groups if side(group.auroc, 0.5) > 0]
    useful = sorted(better, key=lambda group: -(group.auroc.value or 0))
    if useful:
        first, *others = useful
        area = first.auroc
        named = ", ".join(filter(None, [first.signal, first.meaning]))
        right = f"{shown(area.value, percent)} of the time ({span(area, percent)}"
        sentences = [
            f"{first.signal}, which favours the right one {right})."
            if first.signal in explained
            else f"{named}. Given a {good} {noun} and one that is not, it favours "
            f"the right one {right}; a coin gets 50%)."
        ]
        explained.add(first.signal)
        if others:
            named = _signals(others) if len(others) < 3 else counted(len(others), "other signal")
            sentences.append(f"Also better than a coin: {named}.")
        if len(groups) > 2 and (area.low or 0) < _NARROW:
            sentences.append(f"With {len(groups)} signals tried, so narrow a win may be luck.")
    else:
        sentences = [f"No signal is shown to pick out {good} {noun}s better than a coin."]
        best = max(groups, key=lambda group: group.auroc.value or 0)
        if (best.auroc.value or 0) >= _PROMISING:
            outcomes = best.ranked.usable["outcome"]
            passed = int(outcomes.sum())
            rare, which = min((passed, ""), (len(outcomes) - passed, "not "))
            sentences.append(
                f"{best.signal} looks useful, with an AUROC of {best.auroc.value:.2f}, but that "
                f"rests on only {counted(rare, noun)} found {which}{good}. More tasks would tell."
            )
    if backwards := [group for group in groups if side(group.auroc, 0.5) < 0]:
        sentences.append(f"Worse than a coin: {_signals(backwards)}.")
    return " ".join(sentences)


def _signals(groups: Sequence[Group]) -> str:
    return listed([group.signal for group in groups])
