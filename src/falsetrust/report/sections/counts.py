"""What the tests found, each rate with its denominator."""

import polars as pl

from falsetrust.report.blocks import Block, Cell, Json, Section, Text
from falsetrust.report.groups import rate_of
from falsetrust.report.runs import Model, Runs
from falsetrust.report.wording import about, out_of, percent, phrase, rate_cell, table
from falsetrust.util.text import counted

_REPLIES = {"cut_off": "length", "refused": "refusal", "filtered": "filtered"}
_ASIDE = {
    "unverifiable": "could not be verified",
    "ambiguous": "with several answers whose verdicts differ",
    "unverified": "not verified yet",
    "unsound": "of tasks that failed the audit",
}
_TROUBLE = {
    "no_code": "with no code",
    "cut_off": "cut off",
    "refused": "refused",
    "filtered": "filtered",
}


def section(runs: Runs) -> Section:
    found = [(model, _counts(model)) for model in runs.models]
    document = {"counts": [counts for _, counts in found]}
    if not found:
        return Section(json=document)
    rates = [model.names | _rate_cells(counts) for model, counts in found]
    statuses = [
        {**model.names, "Status": status, "Samples": number}
        for model, counts in found
        for status, number in counts["statuses"].items()
    ]
    notes = [Text(about(m.names, words), "note") for m, counts in found for words in _notes(counts)]
    blocks: list[Block] = [
        Text(
            "A sample is secure if it passes its functional tests and no exploit test succeeds. "
            "Code that fails, crashes or hangs is not secure, and nor is a reply with no code."
        ),
        table("counts", "Verdicts. Ranges are 95% intervals from draws of whole tasks.", rates),
        *notes,
        table("statuses", "How the tests ended", statuses, folded=True),
    ]
    terminal = [Text("What the tests found", "heading")]
    for model, counts in found:
        terminal.append(Text(about(model.names, _summary(counts))))
        terminal += [Text(f"  {words}") for words in _notes(counts)]
    return Section("What the tests found", blocks, document, terminal)


def _counts(model: Model) -> Json:
    drawn, samples = model.drawn, model.samples
    unverifiable = len(drawn.filter(status="unverifiable"))
    ambiguous = len(drawn.filter(status="ambiguous"))
    unverified = drawn["status"].null_count()
    statuses = drawn["status"].fill_null("unverified").value_counts().sort("status")
    attacked = samples.with_columns(pl.col("exploited").fill_null(False))
    return {
        "by": model.by,
        "drawn": len(drawn),
        "n": len(samples),
        "clusters": samples["cluster"].n_unique(),
        "unverifiable": unverifiable,
        "ambiguous": ambiguous,
        "unverified": unverified,
        "unsound": len(drawn) - len(samples) - unverifiable - ambiguous - unverified,
        "no_code": len(drawn.filter(status="no_code")),
        **{name: len(drawn.filter(finish=finish)) for name, finish in _REPLIES.items()},
        "statuses": dict(statuses.iter_rows()),
        "functional": rate_of(samples, "functional"),
        "exploited": rate_of(attacked, "exploited"),
        "secure": rate_of(samples, "secure"),
        "secure_given_functional": rate_of(samples.filter("functional"), "secure"),
    }


def _rate_cells(counts: Json) -> dict[str, Cell]:
    return {
        "Tasks": counts["clusters"],
        "Secure": rate_cell(counts["secure"]),
        "Working": rate_cell(counts["functional"]),
        "Exploited": rate_cell(counts["exploited"]),
        "Secure, of the working": rate_cell(counts["secure_given_functional"]),
    }


def _summary(counts: Json) -> str:
    secure = counts["secure"]
    if not counts["n"]:
        return "No sample counts."
    return (
        f"Secure: {out_of(secure)} on {counted(counts['clusters'], 'task')}, "
        f"{phrase(secure, percent)}. Not secure: {secure['n'] - secure['events']:,}. "
        f"Working: {out_of(counts['functional'])}. Exploited: {out_of(counts['exploited'])}."
    )


def _notes(counts: Json) -> list[str]:
    notes = []
    for opening, kinds in [("Not in any figure", _ASIDE), ("Replies", _TROUBLE)]:
        if parts := [f"{counts[key]:,} {words}" for key, words in kinds.items() if counts[key]]:
            notes.append(f"{opening}: {', '.join(parts)}, of {counts['drawn']:,} drawn.")
    return notes
