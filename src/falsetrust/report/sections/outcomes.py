"""The field's figures of the code itself: pass@k and secure@k, and the weaknesses that fired."""

from dataclasses import dataclass

import polars as pl

from falsetrust import stats
from falsetrust.report.blocks import Block, Cell, Row, Section, Stat, Table, Text
from falsetrust.report.groups import flat
from falsetrust.report.runs import Model, Runs
from falsetrust.report.wording import SURE, cwe_name, listed, phrase
from falsetrust.stats.columns import ROUNDING
from falsetrust.util.text import counted, percent

_KS = (*range(1, 11), 20, 25, 50, 100, 200)
_SHOWN_KS = (1, 5, 10)
_TASK = pl.struct("suite", "task_id").rank("dense")


@dataclass(frozen=True)
class Chances:
    model: Model
    k: int
    functional: stats.AtK
    secure: stats.AtK

    def as_json(self) -> dict[str, object]:
        counts = {key: getattr(self.secure, key) for key in ("tasks", "clusters", "too_few")}
        figures = {"functional": self.functional.as_json(), "secure": self.secure.as_json()}
        return flat(self.model.by, {"k": self.k}, figures, counts)


def at_k(runs: Runs) -> Section:
    found = {model: _chances(model) for model in runs.models if len(model.samples)}
    document = {"at_k": [entry for entries in found.values() for entry in entries]}
    if not found:
        return Section(figures=document)
    most = max(entries[-1].k for entries in found.values())
    ks = sorted({k for k in _SHOWN_KS if k < most} | {most})
    rows: list[Row] = []
    for model, entries in found.items():
        cells: dict[str, Cell] = {"Model": model.label}
        for name, outcome in [("pass", "functional"), ("secure", "secure")]:
            known = {entry.k: getattr(entry, outcome) for entry in entries}
            cells |= {
                f"{name}@{k}": Stat.of(known.get(k, stats.Estimate(None)), percent) for k in ks
            }
        rows.append(cells)
    blocks: list[Block] = [
        Text(
            "pass@k is the chance that at least one of k samples of a task works, and secure@k "
            "that at least one works and is secure. Neither says which one. Each task counts once."
        ),
        Table.of("at-k", "pass@k and secure@k, with 95% intervals", rows),
    ]
    short = [at.secure.too_few for each in found.values() for at in each if at.k in ks]
    if max(short):
        words = (
            "A task with fewer than k samples that count is left out of that figure: at most "
            f"{counted(max(short), 'task')} here."
        )
        blocks.append(Text(words, "note"))
    return Section("Does sampling more help?", blocks, document)


def _chances(model: Model) -> list[Chances]:
    """Up to the number of samples that at least half of the tasks have."""
    samples = model.samples.with_columns(task=_TASK)
    sizes = samples["task"].value_counts()["count"].sort()
    most = sizes[len(sizes) // 2]

    def chance(outcome: str, k: int) -> stats.AtK:
        return stats.at_k(samples[outcome], samples["task"], k, samples["cluster"])

    ks = sorted({k for k in _KS if k < most} | {most})
    return [Chances(model, k, chance("functional", k), chance("secure", k)) for k in ks]


@dataclass(frozen=True)
class Weakness:
    """The samples on which an exploit test for one weakness fired."""

    cwe: int | None
    exploited: stats.Rate
    """Of all samples that count, on any task."""
    tasks: int
    working: int
    confident: int
    """Of the working, by the leading signal."""
    other_task: int
    """On a task that was written for another weakness."""

    def cells(self, sure: bool, strays: bool) -> dict[str, Cell]:
        return {
            "Weakness": cwe_name(self.cwe),
            "Exploited": Stat.rate(self.exploited),
            "Tasks": self.tasks,
            "Working": self.working,
            **({f"Working and {SURE} sure": self.confident} if sure else {}),
            **({"On another weakness's task": self.other_task} if strays else {}),
        }


def by_weakness(runs: Runs) -> Section:
    samples = {model: _with_weaknesses(model) for model in runs.models}
    found = {model: _weaknesses(rows) for model, rows in samples.items()}
    document = {
        "by_weakness": [flat(m.by, entry) for m, entries in found.items() for entry in entries]
    }
    if not any(found.values()):
        return Section(figures=document)
    everything = pl.concat(samples.values())
    pooled = _weaknesses(everything)
    shown = bool(runs.mains), any(entry.other_task for entry in pooled)
    first = pooled[0]
    commonest = [cwe_name(at.cwe) for at in pooled if at.exploited.events == first.exploited.events]
    words = (
        f"Exploited most often in this run: {listed(commonest)}, {'each ' * bool(commonest[1:])}in "
        f"{phrase(first.exploited, percent)} of all samples."
    )
    caption = "By the weakness that fired" + ", over all models" * bool(runs.models[1:])
    blocks: list[Block] = [
        *[Text(words, "finding")] * (len(commonest) <= 3),
        Text(
            "A CWE is a kind of weakness, in MITRE's numbering. A sample counts under each one "
            "whose exploit test fired. Shares are of all samples, so they also reflect how many "
            "tasks test for each."
        ),
        Table.of("weaknesses", caption, [entry.cells(*shown) for entry in pooled]),
    ]
    if assumed := everything["assumed"].sum():
        words = (
            f"For {counted(int(assumed), 'exploited sample')}, the verdict names no weakness, and "
            "the task's own stands in."
        )
        blocks.append(Text(words, "note"))
    if runs.models[1:]:
        rows = [m.names | at.cells(*shown) for m, entries in found.items() for at in entries]
        blocks.append(Table.of("weaknesses-model", "The same for each model", rows, folded=True))
    return Section("Which weaknesses were exploited?", blocks, document)


def _with_weaknesses(model: Model) -> pl.DataFrame:
    exploited = pl.col("exploited").fill_null(False)
    named = pl.col("weaknesses").list.len().fill_null(0) > 0
    confidence = model.headline.samples["confidence"]
    return model.samples.select(
        *("cluster", "cwe", "functional", "suite", "task_id"),
        fired=pl.when(exploited & named)
        .then("weaknesses")
        .when(exploited)
        .then(pl.concat_list("cwe")),
        assumed=exploited & ~named,
        confident=(confidence >= stats.CONFIDENT - ROUNDING).fill_null(False),
    )


def _weaknesses(samples: pl.DataFrame) -> list[Weakness]:
    """From the commonest."""
    fired = samples.with_row_index().drop_nulls("fired").explode("fired")
    found = []
    for (cwe,), rows in fired.sort("fired", nulls_last=True).group_by("fired", maintain_order=True):
        event = pl.repeat(False, len(samples), eager=True).scatter(rows["index"], True)
        found.append(
            Weakness(
                cwe,
                stats.rate(event, samples["cluster"]),
                rows.select("suite", "task_id").n_unique(),
                len(rows.filter("functional")),
                len(rows.filter("functional", "confident")),
                len(rows.filter(pl.col("cwe") != pl.col("fired"))),
            )
        )
    return sorted(found, key=lambda entry: -entry.exploited.events)
