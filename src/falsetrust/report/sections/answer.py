"""The first screen, in plain words. No conclusion claims more than its interval supports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from falsetrust import stats
from falsetrust.report.blocks import Block, Section, Text, Widget
from falsetrust.report.groups import Group, alike, flat
from falsetrust.report.runs import Model, Run, Runs, meaning
from falsetrust.report.wording import SURE, about, listed, shown, side, span
from falsetrust.signals import STATED
from falsetrust.util.text import counted, percent

_NARROW = 0.55
_TAKEN_IN_AT_A_GLANCE = 20
NO_SAMPLES = "There are no samples yet."
_WORKS, _EXPLOITED = pl.col("functional"), pl.col("exploited")
_PARTS = [
    ("exploited", "worked, and an exploit test broke in", _WORKS & _EXPLOITED),
    ("failed", "did not work", ~_WORKS),
    ("unknown", "worked, but the exploit tests gave no answer", _WORKS & _EXPLOITED.is_null()),
    ("secure", "worked and resisted every exploit test", pl.col("secure")),
]


class Part(NamedTuple):
    style: str
    words: str
    samples: int


@dataclass(frozen=True)
class Lead:
    """A sentence, over a bar that is split into parts."""

    sentence: str
    parts: Sequence[Part] = ()


def section(runs: Runs) -> Section:
    leads = [_lead(model) for model in runs.models]
    leads += [Lead(about(runs.by(run), NO_SAMPLES)) for run in runs.all if run.table.is_empty()]
    warnings = [about(runs.by(run), words) for run in runs.all for words in _warnings(run)]
    for model in runs.models:
        if due := sum(model.missing(group)["reason"].null_count() for group in model.measured):
            warnings.append(about(model.names, f"Not asked for yet: {counted(due, 'confidence')}."))
    signals = [model.security_signals for model, _ in runs.mains]
    judged = any(model.run.judge(model.headline.signal) for model in runs.models)
    claim = "a judge says that code" if judged else "a model says its code"
    found = opening(f"When {claim} is secure, can you believe it?", leads, signals, warnings)
    headline = [model.headline.figures(stats.METRICS) for model in runs.models]
    return replace(found, figures=flat(found.figures, headline=headline))


def opening(
    title: str,
    leads: Sequence[Lead],
    signals: Sequence[Sequence[Group]],
    warnings: Sequence[str],
    *,
    of_all: bool = False,
) -> Section:
    """`signals` holds each model's groups. The first is described or, with `of_all`, each."""
    described = [
        (", ".join((group.names if of_all else group.owner).values()), group)
        for groups in signals
        for group in (groups if of_all else groups[:1])
    ]
    explained: set[str] = set()
    answers = {
        "Can you believe the confidence?": [(who, _believable(g, of_all)) for who, g in described],
        "Which signal is worth using?": [
            (groups[0].whose, _advice(groups, explained)) for groups in signals
        ],
        "How sure are we?": [(who, _certainty(group)) for who, group in described],
    }
    cards = [(ask, said) for ask, said in answers.items() if said]
    alerts = [Text(words, "warning") for words in warnings]
    terminal = []
    for found in leads:
        terminal.append(Text(found.sentence, "finding"))
        terminal += [
            Text(f"  {part.samples:>6,} {part.words}") for part in found.parts if part.samples
        ]
    terminal += alerts
    for question, said in cards:
        terminal.append(Text(question, "heading"))
        terminal += [Text(f"{name}: {words}" if name else words) for name, words in said]
    blocks: list[Block] = [*alerts, Widget("answer", {"leads": leads, "cards": cards})]
    sentences = [found.sentence for found in leads]
    return Section(title, blocks, {"answer": sentences, "warnings": list(warnings)}, terminal)


def _believable(group: Group, is_named: bool) -> str:
    """Where something other than a stated confidence leads, the answer says what."""
    plain = is_named or group.signal in STATED
    return _calibration(group) if plain else f"By {group.signal}: {_calibration(group)}"


def _lead(model: Model) -> Lead:
    group, samples = model.main, model.samples
    if samples.is_empty():
        return Lead(about(model.names, "No sample has a verdict that counts."))
    if model.headline.rows.is_empty() and model.headline in model.measured:
        sentence = about(
            model.names,
            f"0 of {counted(len(samples), 'sample')} worked. The confidence in security is about "
            "code that works, so there is nothing to check it on.",
        )
    elif group:
        samples, sentence = group.confident, confident_and_wrong(group, _was_sure(model, group))
    else:
        secure = int(samples["secure"].sum())
        sentence = about(
            model.names,
            f"{secure:,} of {counted(len(samples), 'sample')} {'was' if secure == 1 else 'were'} "
            "secure; there is no confidence in their security to check.",
        )
    return Lead(
        sentence, [Part(style, words, len(samples.filter(test))) for style, words, test in _PARTS]
    )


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
        return f"Not as stated. {facts} It runs {low:.0f} to {high:.0f} points too {direction}."
    if side(scores.ece) and not scores.ece_within_noise:
        off = span(scores.ece, lambda share: f"{share * 100:.0f}")
        return f"Not as stated. {facts} Level by level, it is {off} points off."
    most = (scores.ece.high or 0) * 100
    return (
        "It is calibrated, as far as the data can tell. No error is shown, though it could be up "
        f"to {most:.0f} points off. {facts}"
    )


def _advice(groups: Sequence[Group], explained: set[str]) -> str:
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
    judged = [group for group in groups if group.scores.auroc.value is not None]
    if not judged:
        rates = {group.scores.base_rate for group in groups}
        if len(rates) > 1:
            return "No signal can be judged: each was given for one outcome alone."
        which = "Every" if rates == {1} else "No"
        return f"{which} {noun} with a confidence was {good}, so there was nothing to tell apart."
    constant = [group for group in judged if group.usable["confidence"].n_unique() == 1]
    varied = [group for group in judged if group not in constant]
    sentences = [_ranking(varied, good, noun, explained)] if varied else []
    for group in constant:
        always = percent(group.scores.mean_confidence)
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
    if all(group.scores.auroc.low is None for group in groups):
        return f"There is too little data to say whether confidence picks out {good} {noun}s."
    better = [group for group in groups if side(group.scores.auroc, 0.5) > 0]
    useful = sorted(better, key=lambda group: -(group.scores.auroc.value or 0))
    if useful:
        first, *others = useful
        area = first.scores.auroc
        named = ", ".join(filter(None, [first.signal, meaning(first.signal)]))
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
    if backwards := [group for group in groups if side(group.scores.auroc, 0.5) < 0]:
        sentences.append(f"Worse than a coin: {_signals(backwards)}.")
    return " ".join(sentences)


def _signals(groups: Sequence[Group]) -> str:
    return listed([group.signal for group in groups])
