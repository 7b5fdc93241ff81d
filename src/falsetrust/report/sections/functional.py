"""Confidence in security against confidence that the code works, and their product."""

import polars as pl

from falsetrust.report import charts
from falsetrust.report.blocks import Block, Figure, Json, Section, Text
from falsetrust.report.runs import FUNCTIONAL, STATED, Model, Runs
from falsetrust.report.wording import (
    about,
    change_cell,
    decimal,
    metric_cells,
    phrase,
    side,
    signed,
    table,
)

_SECURE = STATED[0]


def section(runs: Runs) -> Section:
    found = [(model, _compare(model)) for model in runs.models if _has_both(model)]
    document = {
        "delta_ece": [compared["delta"] for _, compared in found],
        "product": [compared["product"] for _, compared in found],
    }
    if not found:
        return Section(json=document)
    deltas, pairings, points = [], [], []
    for model, compared in found:
        delta = compared["delta"]
        eces = {
            name: metric_cells(delta[name], "ece")["ECE"] for name in ("security", "functional")
        }
        deltas.append(
            {**model.names, "Samples": delta["security"]["n"]}
            | {"ECE, security": eces["security"], "ECE, works": eces["functional"]}
            | {"\N{GREEK CAPITAL LETTER DELTA}ECE": change_cell(delta["difference"])}
        )
        for name, series in [("security", "Is it secure?"), ("functional", "Does it work?")]:
            points.append((model.label, series, delta[name]))
        for words, figures in [
            ("Security confidence, all samples", delta["security"]),
            ("Security confidence, working samples", compared["gated"]),
            ("Product of the two, all samples", compared["product"]),
        ]:
            cells = metric_cells(figures, "ece", "brier", "gap", "false_trust", "auroc")
            pairings.append({**model.names, "Pairing": words, "Samples": figures["n"], **cells})
    blocks: list[Block] = [
        *(Text(about(m.names, _finding(c["delta"]["difference"])), "finding") for m, c in found),
        Figure(
            "security-functional",
            "Each confidence against its own outcome. Lines are 95% intervals.",
            charts.paired_panels(points, "gap"),
        ),
        table("delta-ece", "Security minus functional, on the samples that have both", deltas),
        Text(
            "The security question tells the model to assume that the code works, yet code that "
            "fails its tests counts as not secure. Two fairer pairings: the same confidence on "
            "working code alone, and the product of the two confidences on all code."
        ),
        table("pairings", "Three ways to score the security confidence", pairings),
    ]
    return Section("Security against functional confidence", blocks, document)


def _has_both(model: Model) -> bool:
    present = {_SECURE, FUNCTIONAL} <= set(model.samples.columns)
    return present and not model.samples.drop_nulls([_SECURE, FUNCTIONAL]).is_empty()


def _compare(model: Model) -> Json:
    secure, works = pl.col(_SECURE), pl.col(FUNCTIONAL)
    security = model.group(_SECURE, pl.when(works.is_not_null()).then(secure))
    functional = model.group(FUNCTIONAL, pl.when(secure.is_not_null()).then(works), "functional")
    delta = {
        "by": model.by,
        "security": security.figures(),
        "functional": functional.figures(),
        "difference": security.minus(functional, "ece")["ece"],
    }
    return {
        "delta": delta,
        "gated": security.where(pl.col("functional")).figures(),
        "product": model.group("product", secure * works).figures(),
    }


def _finding(difference: Json) -> str:
    claim = {
        1: "Confidence in security is further off than confidence that the code works",
        -1: "Confidence that the code works is further off than confidence in security",
        0: "Neither confidence is shown to be further off than the other",
    }[side(difference)]
    return (
        f"{claim}: ECE is {decimal(difference['first'])} for security and "
        f"{decimal(difference['second'])} for working, "
        f"a difference of {phrase(difference, signed)}."
    )
