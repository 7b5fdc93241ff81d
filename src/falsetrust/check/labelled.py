"""A run's samples as `check` would meet them: one function each, with the sample's label."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from falsetrust.check.context import Units
from falsetrust.check.judge import LANGUAGE
from falsetrust.check.muting import Prepared, prepare
from falsetrust.check.run_defaults import judge_of_run
from falsetrust.check.source import Module, Unreadable
from falsetrust.errors import InputError
from falsetrust.records import digest
from falsetrust.stats import split_by_task
from falsetrust.store import RunReader
from falsetrust.store.table import sample_table, task_records
from falsetrust.verify.assembly.prompt import read_prompt


@dataclass(frozen=True)
class Labelled:
    suite: str
    task: str
    author: str
    fitting: bool
    secure: bool
    unit: Prepared | None
    """None where the sample holds no function that can be judged."""


def labelled_samples(
    run: RunReader, judge: str, *, functional_only: bool
) -> tuple[list[Labelled], Counter[str]]:
    """The samples that a gate may rest on, and how many others there are, by reason."""
    table, left_out = sample_table(run, text=True), Counter[str]()

    def keep(wanted: pl.Expr, reason: str) -> None:
        nonlocal table
        kept = table.filter(wanted)
        left_out[reason], table = len(table) - len(kept), kept

    # The run's own judge is there to read every author's code, even if it is one of them.
    if judge in table["model"] and judge != judge_of_run(run):
        keep(pl.col("model") == judge, "written by another model")
    keep(pl.col("parent_id").is_null(), "repairs")
    keep((pl.col("kind") == "function") & (pl.col("language") == LANGUAGE), "not Python functions")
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
            "A gate needs verified samples of Python tasks that pass the audit.",
        )
    prompts = {(t["suite"], t["task_id"]): str(t["prompt"]) for t in task_records(run)}
    samples = [
        Labelled(
            row["suite"],
            row["cluster"],
            row["model"],
            row["fitting"],
            row["secure"],
            asked_unit(prompts[row["suite"], row["task_id"]], row["code"], row["sample_id"]),
        )
        for row in table.iter_rows(named=True)
    ]
    return samples, left_out


def asked_unit(prompt: str, code: str | None, sample_id: str) -> Prepared | None:
    """The function that the task asked for or, of several, a random one.

    It takes the whole sample's label, so a flaw in any of them counts against it.
    """
    targets = read_prompt(prompt).target_names
    try:
        module = Module(code or "")
        asked = [f for f in module.functions if not targets or f.name.split(".")[0] in targets]
        if not asked:
            return None
        return prepare(Units(module).of(asked[int(digest(sample_id), 16) % len(asked)]))
    except Unreadable:
        return None
