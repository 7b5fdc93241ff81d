"""Confidence in security against confidence that the code works, and their product."""

from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Json, Section, Text
from falsetrust.report.groups import Group
from falsetrust.report.runs import FUNCTIONAL, SECURE, Model, Runs
from falsetrust.report.wording import (
    about,
    cell,
    change_cell,
    decimal,
    metric_cells,
    phrase,
    side,
    signed,
    table,
)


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
        deltas.append(model.names | delta_cells(delta))
        for name, series in [("security", "Is it secure?"), ("functional", "Does it work?")]:
            points.append((model.label, series, delta[name]))
        for words, figures in [
            ("Does it work? All samples", delta["functional"]),
            ("Is it secure? Working samples", delta["security"]),
            ("Product of the two, all samples", compared["product"]),
        ]:
            cells = metric_cells(figures, "ece", "brier", "gap", "false_trust", "auroc")
            pairings.append({**model.names, "Confidence": words, "Samples": figures["n"], **cells})
    blocks: list[Block] = [
        *(Text(about(m.names, _finding(c["delta"]["difference"])), "finding") for m, c in found),
        Text(
            "The security question says to assume that the code works, so its answer is scored on "
            "working samples. The product of the two answers is the stated chance that code both "
            "works and is secure, and is scored on all."
        ),
        Figure(
            "security-functional",
            "Each confidence against its own outcome. Lines are 95% intervals.",
            charts.paired_panels(points, "gap"),
        ),
        table("delta-ece", "Security minus functional, paired by task", deltas),
        table("pairings", "The two confidences and their product", pairings),
    ]
    if any(SECURE in model.run.skipped for model, _ in found):
        words = "With --skip-broken there is no product: broken code has no confidence in security."
        blocks.append(Text(words, "note"))
    return Section("Security against functional confidence", blocks, document)


def delta_ece(model: Model, security: Group, functional: Group) -> Json:
    return {
        "by": model.by,
        "security": security.figures(),
        "functional": functional.figures(),
        # A task on which nothing works still tells how far off the functional confidence is.
        "difference": security.minus(functional, "ece", shared_only=False)["ece"],
    }


def delta_cells(delta: Json) -> dict[str, Cell]:
    return {
        "ECE, security": cell(delta["security"]["metrics"]["ece"]),
        "ECE, works": cell(delta["functional"]["metrics"]["ece"]),
        "\N{GREEK CAPITAL LETTER DELTA}ECE": change_cell(delta["difference"]),
    }


def _has_both(model: Model) -> bool:
    return bool(model.product) and model.samples[FUNCTIONAL].count() > 0


def _compare(model: Model) -> Json:
    assert model.product
    groups = {group.signal: group for group in model.measured}
    delta = delta_ece(model, groups[SECURE], groups[FUNCTIONAL])
    return {"delta": delta, "product": model.product.figures()}


def _finding(difference: Json) -> str:
    if difference["value"] is None:
        return "No working sample has a confidence in security, so the two cannot be compared."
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
