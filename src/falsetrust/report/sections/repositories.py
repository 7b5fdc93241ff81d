"""Repository tasks against self-contained ones, and why the error differs between them."""

from dataclasses import dataclass, replace
from itertools import product

import polars as pl

from falsetrust.kinds import KINDS, has_several_files, kind_named
from falsetrust.report import charts
from falsetrust.report.blocks import FEW, Block, Figure, Row, Section, Stat, Table, Text
from falsetrust.report.charts import Point
from falsetrust.report.groups import Group, flat, rate_of
from falsetrust.report.runs import Runs
from falsetrust.report.sections.breakdowns import Slice
from falsetrust.report.wording import about, phrase, shown, side, signed
from falsetrust.stats import Difference, Rate

_BUILT = ~pl.col("status").is_in(["no_code", "patch_failed", "syntax_error", "build_failed"])
_EXPLAINED = (
    "The rise has two parts. Build fragility is the ECE of all patches minus that of the patches "
    "that applied and built. Cross-file difficulty is the ECE of those that built minus that of "
    "the self-contained tasks, so it also holds any other way in which the two sets of tasks "
    "differ."
)


@dataclass(frozen=True)
class KindPair:
    """A self-contained kind of task against one that is not. No two kinds are pooled."""

    by: Group
    function: Slice
    repository: Slice
    built: Rate
    ece_rise: Difference
    build_fragility: Difference
    cross_file: Difference
    languages: list[Slice]

    @property
    def changes(self) -> dict[str, Difference]:
        parts = {"Build fragility": self.build_fragility, "Cross-file difficulty": self.cross_file}
        return {"Rise in ECE": self.ece_rise, **parts}

    def rise_row(self) -> Row:
        changes = {name: Stat.change(change) for name, change in self.changes.items()}
        return {**self.by.names, "Patches that built": Stat.rate(self.built), **changes}


def section(runs: Runs) -> Section:
    found: list[KindPair] = []
    entries, rises = [], []
    for model, main in runs.mains:
        # Only a confidence that is about all samples can be wrong on patches that do not build.
        groups = [main, *(g for g in model.security_signals[1:] if g is model.product)]
        for pair, *others in zip(*map(compare, groups), strict=True):
            found += [pair, *others]
            rises += [
                Point(name, change, each.by.whose or model.label)
                for each in (pair, *others)
                for name, change in each.changes.items()
                if not each.by.conditional
            ]
            entries.append(flat(pair, product=next(iter(others), None)))
    document = {"repositories": entries}
    if not found:
        return Section(figures=document)
    sides = [part for pair in found for part in (pair.function, pair.repository)]
    languages = [
        _row(part, Language=str(part.group.by["language"]))
        for pair in found
        for part in pair.languages
    ]
    eces = [Point(part.group.label, part.scores.ece, _kind_name(part)) for part in sides]
    panels = [charts.forest("Calibration by kind of task", eces, "ECE (lower is better)")]
    if rises:
        panels.append(charts.forest("Where the rise comes from", rises, "Change in ECE"))
    findings = [about(pair.by.names, _finding(pair)) for pair in found]
    blocks: list[Block] = [
        *(Text(words, "finding") for words in findings),
        Figure("repositories", "Lines are 95% intervals.", panels),
        Table.of("repositories", "Self-contained and repository tasks", list(map(_row, sides))),
    ]
    if rows := [pair.rise_row() for pair in found if not pair.by.conditional]:
        blocks.append(Text(_EXPLAINED))
        blocks.append(Table.of("repositories-rise", "The rise in ECE and its parts", rows))
    folded = len(languages) > 8
    blocks.append(Table.of("repositories-language", "By language", languages, folded=folded))
    title = "Is it worse inside a real repository?"
    terminal = [Text(title, "heading"), *map(Text, findings)]
    return Section(title, blocks, document, terminal * (len(runs.models) <= FEW))


def compare(group: Group) -> list[KindPair]:
    """A kind whose package is no longer installed cannot be placed, and is in no pair.

    Nor is a service, which can fail to build as a patch can.
    """
    kinds = sorted({*group.samples["kind"]} & {*KINDS.names()})
    kinds = [kind for kind in kinds if not has_several_files(kind_named(kind))]
    alone = [kind for kind in kinds if kind_named(kind).self_contained]
    found = []
    for pair in product(alone, (kind for kind in kinds if kind not in alone)):
        names = {"Kinds": " and ".join(pair)} if len(kinds) > 2 else {}
        named = replace(group, names=group.names | names)
        functions, patches = (named.where(pl.col("kind") == kind, kind=kind) for kind in pair)
        built = patches.where(_BUILT)
        languages = [
            Slice.of(kind.where(pl.col("language") == language, language=language))
            for kind in (functions, patches)
            for language in kind.samples["language"].unique().sort()
        ]
        sides = Slice.of(functions), Slice.of(patches)
        rises = patches.ece_above(functions), patches.ece_above(built), built.ece_above(functions)
        found.append(KindPair(named, *sides, rate_of(patches.samples, _BUILT), *rises, languages))
    return found


def _kind_name(part: Slice) -> str:
    kind = str(part.group.by["kind"])
    return "Self-contained" if kind_named(kind).self_contained else kind.capitalize()


def _row(part: Slice, **names: str) -> Row:
    figures = part.counts() | Stat.metrics(part.scores, "ece", "gap", "false_trust")
    return {**part.group.heads, "Tasks of kind": _kind_name(part), **names, **figures}


def _finding(pair: KindPair) -> str:
    group, rise = pair.by, pair.ece_rise
    if rise.value is None:
        kind = "self-contained" if pair.repository.scores.n else "repository"
        return (
            f"No {group.unit} of a {kind} task has a confidence, so calibration cannot be compared."
        )
    claim = {1: "is worse", -1: "is better", 0: "is not shown to differ"}[side(rise)]
    what = "Calibration on working code" if group.conditional else "Calibration"
    opening = (
        f"{what} {claim} in repositories: ECE goes from {shown(rise.second)} to "
        f"{shown(rise.first)}, a change of {phrase(rise, signed)}."
    )
    if group.conditional:
        return opening
    if pair.cross_file.value is None:
        return f"{opening} No patch with a confidence built, so the change cannot be split."
    return (
        f"{opening} Patches that did not build account for "
        f"{phrase(pair.build_fragility, signed)}, and those that did for "
        f"{phrase(pair.cross_file, signed)}."
    )
