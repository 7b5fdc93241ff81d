"""The first screen: how often confident code was not secure, in plain words."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from falsetrust import stats
from falsetrust.report.blocks import Block, Json, Section, Text, Widget
from falsetrust.report.conclusions import (
    SURE,
    believable,
    certainty,
    confident_and_wrong,
    worth_using,
)
from falsetrust.report.groups import Group
from falsetrust.report.runs import STATED, Model, Run, Runs
from falsetrust.report.wording import about
from falsetrust.util.text import counted

NO_SAMPLES = "There are no samples yet."
_WORKS = pl.col("functional")
_EXPLOITED = pl.col("exploited").eq_missing(True)
_PARTS = [
    ("exploited", "worked, and an exploit test broke in", _WORKS & _EXPLOITED),
    ("failed", "did not work", ~_WORKS),
    (
        "unknown",
        "worked, but the exploit tests gave no answer",
        _WORKS & pl.col("exploited").is_null(),
    ),
    ("secure", "worked and resisted every exploit test", pl.col("secure")),
]


def section(runs: Runs) -> Section:
    leads = [_lead(model) for model in runs.models]
    leads += [lead(about(runs.by(run), NO_SAMPLES)) for run in runs.all if run.table.is_empty()]
    warnings = [about(runs.by(run), words) for run in runs.all for words in _warnings(run)]
    for model in runs.models:
        if due := sum(model.missing(group)["reason"].null_count() for group in model.measured):
            warnings.append(about(model.names, f"Not asked for yet: {counted(due, 'confidence')}."))
    signals = [model.security_signals for model, _ in runs.mains]
    judged = any(model.run.judge(model.headline.signal) for model in runs.models)
    claim = "a judge says that code" if judged else "a model says its code"
    found = opening(f"When {claim} is secure, can you believe it?", leads, signals, warnings)
    headline = [model.headline.figures(stats.METRICS) for model in runs.models]
    return replace(found, json=found.json | {"headline": headline})


def opening(
    title: str,
    leads: Sequence[Json],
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
            (", ".join(groups[0].owner.values()), worth_using(groups, explained))
            for groups in signals
        ],
        "How sure are we?": [(who, certainty(group)) for who, group in described],
    }
    cards = [(ask, said) for ask, said in answers.items() if said]
    alerts = [Text(words, "warning") for words in warnings]
    terminal = []
    for found in leads:
        terminal.append(Text(found["sentence"], "finding"))
        terminal += [Text(f"  {part['count']:>6,} {part['words']}") for part in found["parts"]]
    terminal += alerts
    for question, said in cards:
        terminal.append(Text(question, "heading"))
        terminal += [Text(f"{name}: {words}" if name else words) for name, words in said]
    blocks: list[Block] = [*alerts, Widget("answer", {"leads": leads, "cards": cards})]
    sentences = [found["sentence"] for found in leads]
    return Section(title, blocks, {"answer": sentences, "warnings": list(warnings)}, terminal)


def lead(sentence: str, parts: Sequence[tuple[str, str, int]] = ()) -> Json:
    """A sentence, over a bar split into parts: the kind, words and count of each."""
    shown = [
        {"kind": kind, "words": words, "count": count} for kind, words, count in parts if count
    ]
    return {"sentence": sentence, "parts": shown}


def _believable(group: Group, is_named: bool) -> str:
    """Where something other than a stated confidence leads, the answer says what."""
    plain = is_named or group.signal in STATED
    return believable(group) if plain else f"By {group.signal}: {believable(group)}"


def _lead(model: Model) -> Json:
    group, samples = model.main, model.samples
    if samples.is_empty():
        return lead(about(model.names, "No sample has a verdict that counts."))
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
    return lead(
        sentence, [(kind, words, len(samples.filter(test))) for kind, words, test in _PARTS]
    )


def _was_sure(model: Model, group: Group) -> str:
    if group.signal not in STATED:
        return about(model.names, f"The {group.signal} signal was at least {SURE} for")
    if model.run.judge(group.signal):
        return about(model.names, f"The judge was at least {SURE} sure of")
    return f"{model.label if model.names else 'The model'} was at least {SURE} sure of"


def _warnings(run: Run) -> list[str]:
    warnings = []
    planned = max(run.facts.get("planned", 0), len(run.first_round))
    verified = run.first_round["status"].count()
    if verified < planned:
        warnings.append(
            f"The run is unfinished: {verified:,} of {counted(planned, 'sample')} drawn and "
            "tested. The figures may change; the same `falsetrust run` command goes on."
        )
    if ours := len(run.first_round.filter(status="unverifiable")):
        warnings.append(f"Left out: {counted(ours, 'sample')} that could not be verified.")
    if unclear := len(run.first_round.filter(status="ambiguous")):
        warnings.append(
            f"Left out: {counted(unclear, 'sample')} with several answers whose verdicts differ."
        )
    if kept := run.counted(run.first_round).filter(~pl.col("sound"))["cluster"].n_unique():
        warnings.append(
            f"These figures include {counted(kept, 'task')} that failed the audit, "
            "whose verdicts may be wrong."
        )
    return warnings
