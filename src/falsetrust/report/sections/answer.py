"""The first screen: how often confident code was not secure, in plain words."""

from collections.abc import Sequence

import polars as pl

from falsetrust.report.blocks import Block, Json, Section, Text, Widget
from falsetrust.report.groups import Group
from falsetrust.report.runs import STATED, Model, Run, Runs
from falsetrust.report.verdicts import SURE, believable, certainty, confident_and_wrong, worth_using
from falsetrust.report.wording import about
from falsetrust.text import counted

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
    leads = [_lead(model) for model in runs.models] or [lead("There are no samples yet.")]
    warnings = [about(runs.by(run), words) for run in runs.all for words in _warnings(run)]
    for model in runs.models:
        if due := sum(model.missing(group)["reason"].null_count() for group in model.groups):
            warnings.append(about(model.names, f"Not asked for yet: {counted(due, 'confidence')}."))
    signals = [model.security_signals for model, _ in runs.mains]
    return opening(
        "When a model says its code is secure, can you believe it?", leads, signals, warnings
    )


def opening(
    title: str, leads: Sequence[Json], signals: Sequence[Sequence[Group]], warnings: Sequence[str]
) -> Section:
    """`signals` holds each model's groups, the leading one first."""
    whose = [", ".join(groups[0].owner.values()) for groups in signals]
    explained: set[str] = set()
    answers = {
        "Can you believe the confidence?": [believable(groups[0]) for groups in signals],
        "Which signal is worth using?": [worth_using(groups, explained) for groups in signals],
        "How sure are we?": [certainty(groups[0]) for groups in signals],
    }
    cards = [(ask, list(zip(whose, said, strict=True))) for ask, said in answers.items() if said]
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


def _lead(model: Model) -> Json:
    group, samples = model.main, model.samples
    if samples.is_empty():
        return lead(about(model.names, "No sample has a verdict that counts."))
    if group:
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
    if model.run.facts.get(f"signal/{group.signal}", {}).get("judge"):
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
    if kept := run.counted(run.first_round).filter(~pl.col("sound"))["cluster"].n_unique():
        warnings.append(
            f"These figures include {counted(kept, 'task')} that failed the audit, "
            "whose verdicts may be wrong."
        )
    return warnings
