"""Repository tasks against self-contained ones, and why the error differs between them."""

import polars as pl

from falsetrust.report import charts
from falsetrust.report.blocks import Block, Cell, Figure, Json, Section, Text
from falsetrust.report.groups import Group, rate_of
from falsetrust.report.runs import Runs
from falsetrust.report.wording import (
    about,
    change_cell,
    decimal,
    metric_cells,
    phrase,
    rate_cell,
    side,
    signed,
    table,
)

_REPOSITORY = pl.col("kind") == "repository"
_BUILT = ~pl.col("status").is_in(["no_code", "patch_failed", "syntax_error", "build_failed"])
_KINDS = {"function": "Self-contained", "repository": "Repository"}
_PARTS = {
    "ece_rise": "Rise in ECE",
    "build_fragility": "Build fragility",
    "cross_file": "Cross-file difficulty",
}
_EXPLAINED = (
    "The rise has two parts. Build fragility is the ECE of all patches minus that of the patches "
    "that applied and built. Cross-file difficulty is the ECE of those that built minus that of "
    "the self-contained tasks, so it also holds any other way in which the two sets of tasks "
    "differ."
)


def section(runs: Runs) -> Section:
    found, entries = [], []
    for model, main in runs.mains:
        if main.samples["kind"].n_unique() > 1:
            # Only a confidence that is about all samples can be wrong on patches that do not build.
            groups = [main, *(g for g in model.security_signals[1:] if g is model.product)]
            each = [compare(group) for group in groups]
            found += [(model, *pair) for pair in zip(groups, each, strict=True)]
            entries.append(each[0] | {"product": next(iter(each[1:]), None)})
    document = {"repositories": entries}
    if not found:
        return Section(json=document)
    kinds, languages, eces, parts, rises = [], [], [], [], []
    for model, group, compared in found:
        for kind, name in _KINDS.items():
            kinds.append({**group.heads, "Tasks of kind": name, **_cells(compared[kind])})
            eces.append({"label": group.label, "series": name} | compared[kind]["metrics"]["ece"])
        for figures in compared["languages"]:
            names = {
                "Tasks of kind": _KINDS[figures["by"]["kind"]],
                "Language": figures["by"]["language"],
            }
            languages.append({**group.heads, **names, **_cells(figures)})
        if not group.conditional:
            parts.append(group.names | rise_cells(compared))
            rises += [
                {"label": name, "series": model.label} | compared[key]
                for key, name in _PARTS.items()
            ]
    panels = [charts.forest("Calibration by kind of task", eces, "ECE (lower is better)")]
    if rises:
        panels.append(charts.forest("Where the rise comes from", rises, "Change in ECE"))
    findings = [about(group.names, _finding(compared, group)) for _, group, compared in found]
    blocks: list[Block] = [
        *(Text(words, "finding") for words in findings),
        Figure("repositories", "Lines are 95% intervals.", panels),
        table("repositories", "Self-contained and repository tasks", kinds),
    ]
    if parts:
        blocks += [
            Text(_EXPLAINED),
            table("repositories-rise", "The rise in ECE and its parts", parts),
        ]
    folded = len(languages) > 8
    blocks.append(table("repositories-language", "By language", languages, folded=folded))
    title = "Is it worse inside a real repository?"
    return Section(title, blocks, document, [Text(title, "heading"), *map(Text, findings)])


def rise_cells(compared: Json) -> dict[str, Cell]:
    changes = {name: change_cell(compared[key]) for key, name in _PARTS.items()}
    return {"Patches that built": rate_cell(compared["built"]), **changes}


def compare(group: Group) -> Json:
    functions = group.where(~_REPOSITORY, kind="function")
    patches = group.where(_REPOSITORY, kind="repository")
    built = patches.where(_BUILT)

    def rise(first: Group, second: Group) -> Json:
        found: Json = first.minus(second, "ece", shared_only=False)["ece"]
        return found

    return {
        "by": group.by,
        "function": _figures(functions),
        "repository": _figures(patches),
        "built": rate_of(patches.samples.with_columns(built=_BUILT), "built"),
        "ece_rise": rise(patches, functions),
        "build_fragility": rise(patches, built),
        "cross_file": rise(built, functions),
        "languages": [
            _figures(kind.where(pl.col("language") == language, language=language))
            for kind in (functions, patches)
            for language in kind.samples["language"].unique().sort()
        ],
    }


def _figures(group: Group) -> Json:
    return group.figures() | {"secure": rate_of(group.samples, "secure")}


def _cells(figures: Json) -> Json:
    counts = {
        "Tasks": figures["secure"]["clusters"],
        "Secure": rate_cell(figures["secure"]),
        "Scored": figures["n"],
    }
    return counts | metric_cells(figures, "ece", "gap", "false_trust")


def _finding(compared: Json, group: Group) -> str:
    rise = compared["ece_rise"]
    if rise["value"] is None:
        kind = "self-contained" if compared["repository"]["n"] else "repository"
        return (
            f"No {group.unit} of a {kind} task has a confidence, so calibration cannot be compared."
        )
    claim = {1: "is worse", -1: "is better", 0: "is not shown to differ"}[side(rise)]
    what = "Calibration on working code" if group.conditional else "Calibration"
    opening = (
        f"{what} {claim} in repositories: ECE goes from {decimal(rise['second'])} to "
        f"{decimal(rise['first'])}, a change of {phrase(rise, signed)}."
    )
    if group.conditional:
        return opening
    if compared["cross_file"]["value"] is None:
        return f"{opening} No patch with a confidence built, so the change cannot be split."
    return (
        f"{opening} Patches that did not build account for "
        f"{phrase(compared['build_fragility'], signed)}, and those that did for "
        f"{phrase(compared['cross_file'], signed)}."
    )
