"""The labelled units that a gate is fitted on, and how they are read from a run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from falsetrust.calls import normalise_model
from falsetrust.errors import InputError
from falsetrust.kinds import KINDS, kind_named
from falsetrust.languages import LANGUAGES, Language, Prepared, Units, Unreadable, language_named
from falsetrust.records import digest
from falsetrust.stats import split_by_task
from falsetrust.store import RunReader
from falsetrust.store.table import sample_table, task_records


@dataclass(frozen=True)
class Example:
    unit: Prepared | None
    """None where the code holds no function that can be judged."""
    secure: bool
    cluster: str
    """Examples that are not independent share one, such as the samples of a task."""
    fitting: bool
    """Whether its cluster fits the calibrator. The other clusters certify the threshold."""


@dataclass(frozen=True)
class Examples:
    """A table to fit on, with what the gate's file says of its origin."""

    rows: list[Example]
    language: Language
    preparation: int
    """The version of the language's units."""
    functional_only: bool
    suites: tuple[str, ...]
    authors: tuple[str, ...]
    left_out: dict[str, int]
    """How many others there were, by reason."""


def judge_of_run(run: RunReader) -> str | None:
    """None where each model was asked about its own samples."""
    judge = run.facts().judge
    return normalise_model(judge) if judge and judge not in run.facts().variants else judge


def examples_of_run(run: RunReader, judge: str, *, functional_only: bool) -> Examples:
    """The samples that a gate with this `judge` may rest on."""
    table, left_out = sample_table(run, text=True), Counter[str]()

    def keep(wanted: pl.Expr, reason: str) -> None:
        nonlocal table
        kept = table.filter(wanted)
        left_out[reason], table = len(table) - len(kept), kept

    # The run's own judge is there to read every author's code, even if it is one of them.
    if judge in table["model"] and judge != judge_of_run(run):
        keep(pl.col("model") == judge, "written by another model")
    keep(pl.col("parent_id").is_null(), "repairs")
    whole_file = pl.col("kind").is_in([k for k in KINDS.names() if kind_named(k).self_contained])
    language, units = _main_language(table.filter(whole_file)["language"])
    keep(whole_file & (pl.col("language") == language.name), f"not {language.title} functions")
    # Even if the run kept them for its figures: a promise cannot rest on such labels.
    keep(pl.col("sound"), "of tasks that failed the audit")
    keep(pl.col("status").ne_missing("ambiguous"), "ambiguous replies")
    keep(pl.col("secure").is_not_null(), "not verified")
    # Split first, so that no label has a say in which half a task is in.
    table = table.with_columns(fitting=pl.Series(split_by_task(table["cluster"]), dtype=pl.Boolean))
    if functional_only:
        keep(pl.col("functional"), "not functional")
    left_out = +left_out
    if table.is_empty():
        reasons = "".join(f" Left out as {why}: {count:,}." for why, count in left_out.items())
        raise InputError(
            f"{run.folder} has no sample to fit a gate on.{reasons}",
            f"A gate needs verified samples of {language.title} tasks that pass the audit.",
        )
    prompts = {(t["suite"], t["task_id"]): str(t["prompt"]) for t in task_records(run)}
    rows = []
    for row in table.iter_rows(named=True):
        prompt = prompts[row["suite"], row["task_id"]]
        unit = asked_unit(units, prompt, row["code"], row["sample_id"])
        rows.append(Example(unit, row["secure"], row["cluster"], row["fitting"]))
    suites, authors = (tuple(sorted(set(table[column]))) for column in ("suite", "model"))
    return Examples(rows, language, units.version, functional_only, suites, authors, left_out)


def _main_language(names: Iterable[str]) -> tuple[Language, Units]:
    """A gate has one language: the most frequent that can be split into units, else any such."""
    counts = Counter(names)
    by_count = sorted(LANGUAGES.names(), key=lambda name: -counts[name])
    return next((one, one.units) for one in map(language_named, by_count) if one.units)


def asked_unit(units: Units, prompt: str, code: str | None, sample_id: str) -> Prepared | None:
    """The function that the task asked for or, of several, a random one.

    It takes the whole sample's label, so a flaw in any of them counts against it.
    """
    try:
        outline = units.read(code or "")
        asked = outline.asked(prompt)
        return outline.prepared(asked[int(digest(sample_id), 16) % len(asked)]) if asked else None
    except Unreadable:
        return None
