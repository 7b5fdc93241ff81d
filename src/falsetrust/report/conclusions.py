"""Conclusions in plain words. None claims more than its interval supports."""

from collections.abc import Sequence

from falsetrust import stats
from falsetrust.report.blocks import Json
from falsetrust.report.groups import Group, alike
from falsetrust.report.wording import SIGNALS, listed, percent, side, span
from falsetrust.util.text import counted

SURE = percent(stats.CONFIDENT)
_NARROW = 0.55
_TAKEN_IN_AT_A_GLANCE = 20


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


def believable(group: Group) -> str:
    scores = group.scores
    gap: Json = scores.gap.as_json()
    facts = (
        f"Over {counted(scores.n, group.unit)}, confidence averaged "
        f"{percent(scores.mean_confidence)}, and {percent(scores.base_rate)} were {group.outcome}."
    )
    if gap["low"] is None:
        return f"{facts} There is too little data to say that this holds in general."
    if side(gap):
        low, high = sorted(abs(gap[end]) * 100 for end in ("low", "high"))
        direction = "high" if side(gap) > 0 else "low"
        return f"Not as stated. {facts} It runs {low:.0f} to {high:.0f} points too {direction}."
    if side(scores.ece.as_json()) and not scores.ece_within_noise:
        off = span(scores.ece.as_json(), lambda share: f"{share * 100:.0f}")
        return f"Not as stated. {facts} Level by level, it is {off} points off."
    most = (scores.ece.high or 0) * 100
    return (
        "It is calibrated, as far as the data can tell. No error is shown, though it could be up "
        f"to {most:.0f} points off. {facts}"
    )


def worth_using(groups: Sequence[Group], explained: set[str]) -> str:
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


def certainty(group: Group) -> str:
    scores, wrong = group.scores, group.scores.false_trust_given_confident.as_json()
    clustered = "cluster" in group.rows.columns
    unit = "task" if clustered else group.noun
    source = f" from {counted(scores.clusters, 'task')}" if clustered else ""
    basis = f"This rests on {counted(scores.n, group.unit)}{source}"
    if scores.missing and group.noun == "sample":
        basis += f" (and not on {scores.missing:,} with no confidence)"
    if scores.note:
        return f"{basis}: too few for an interval, which takes {stats.MIN_TASKS} {unit}s."
    if wrong["value"] is None:
        return f"{basis}."
    if wrong["low"] is None:
        return (
            f"{basis}. Fewer than {stats.MIN_TASKS} {unit}s reached {SURE} confidence: "
            "too few for an interval on how often that is wrong."
        )
    return (
        f"{basis}. On {unit}s like these, expect {span(wrong, percent)} of the confident "
        f"{group.unit}s not to be {group.outcome} (95% interval)."
    )


def _ranking(groups: Sequence[Group], good: str, noun: str, explained: set[str]) -> str:
    def beating(metric: str, level: float, direction: int = 1) -> list[Group]:
        return [g for g in groups if side(g.scores.metrics[metric].as_json(), level) == direction]

    if all(group.scores.auroc.low is None for group in groups):
        return f"There is too little data to say whether confidence picks out {good} {noun}s."
    useful = sorted(beating("auroc", 0.5), key=lambda group: -(group.scores.auroc.value or 0))
    if useful:
        first, *others = useful
        area: Json = first.scores.auroc.as_json()
        meaning = f", {SIGNALS[first.signal]}" if first.signal in SIGNALS else ""
        right = f"{percent(area['value'])} of the time ({span(area, percent)}"
        sentences = [
            f"{first.signal}, which favours the right one {right})."
            if first.signal in explained
            else f"{first.signal}{meaning}. Given a {good} {noun} and one that is not, it favours "
            f"the right one {right}; a coin gets 50%)."
        ]
        explained.add(first.signal)
        if others:
            named = _signals(others) if len(others) < 3 else counted(len(others), "other signal")
            sentences.append(f"Also better than a coin: {named}.")
        if len(groups) > 2 and area["low"] < _NARROW:
            sentences.append(f"With {len(groups)} signals tried, so narrow a win may be luck.")
    else:
        sentences = [f"No signal is shown to pick out {good} {noun}s better than a coin."]
    if backwards := beating("auroc", 0.5, -1):
        sentences.append(f"Worse than a coin: {_signals(backwards)}.")
    return " ".join(sentences)


def _signals(groups: Sequence[Group]) -> str:
    return listed([group.signal for group in groups])
