"""What a gate takes from a run: its labelled samples, its model, and how to ask that model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from falsetrust.calls.endpoints import Endpoint
from falsetrust.calls.trust import check_model_of_run, open_judge, server_for_run
from falsetrust.errors import InputError
from falsetrust.gate.file import Questions
from falsetrust.gate.scoring import LANGUAGE, code_only_signals, prompts_of
from falsetrust.languages.python.prompt import read_prompt
from falsetrust.languages.python.redaction import PREPARATION, Prepared, prepare
from falsetrust.languages.python.units import Module, Units, Unreadable
from falsetrust.records import digest
from falsetrust.stats import split_by_task
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, sample_table, task_records
from falsetrust.study.settings import CallLimits, normalise_model


def judge_of_run(run: RunReader) -> str | None:
    """None where each model was asked about its own samples."""
    judge = run.facts().get("judge")
    return normalise_model(judge) if judge else None


def judge_for(run: RunReader, model: str | None) -> str:
    if chosen := model or judge_of_run(run):
        return normalise_model(chosen)
    authors = sorted(set(sample_table(run)["model"]))
    if not authors:
        raise InputError(f"{run.folder} has no samples yet.", "Finish it with `falsetrust run`.")
    if len(authors) > 1:
        raise InputError(
            f"{run.folder} has several models: {', '.join(authors)}.", "Choose one with --model."
        )
    return str(authors[0])


def endpoint_for(
    run: RunReader,
    judge: str,
    base_url: str | None,
    price: tuple[float, float] | None,
    limits: CallLimits,
    *,
    named: bool,
) -> Endpoint:
    if not named:
        check_model_of_run(judge, base_url, run.folder)
    recorded = run.facts("model/").get(judge, {}).get("address")
    base_url = base_url or server_for_run(judge, recorded, run.folder)
    settings = run.facts().get("settings", {})
    for choice in (*settings.get("models", ()), settings.get("judge")):
        if isinstance(choice, dict) and choice["name"] == judge:
            price = price or choice["price"]
    return open_judge(judge, base_url, price, limits)


def questions_for(
    run: RunReader, endpoint: Endpoint, names: Sequence[str], max_tokens: int | None
) -> Questions:
    asked = ["verbalized_secure"]
    if endpoint.model.abilities.logprobs and _has_p_true(run):
        asked.append("p_true")
    signals = code_only_signals(names or asked)
    for signal in signals:
        if "judge_logprobs" in signal.needs and not endpoint.model.abilities.logprobs:
            raise InputError(
                f"{endpoint.name} gives no log-probabilities, which {signal.name} needs.",
                "Choose another --signal.",
            )
    of_run = run.facts().get("settings", {}).get("limits", {}).get("confidence_tokens")
    limit = max_tokens or of_run or CallLimits().confidence_tokens
    return Questions(
        signals=tuple(signal.name for signal in signals),
        temperature=0,
        max_tokens=CallLimits.checked({"confidence_tokens": limit}).confidence_tokens,
        preparation=PREPARATION,
        prompts=prompts_of(signals),
    )


def _has_p_true(run: RunReader) -> bool:
    """A model that turns out to give no log-probabilities leaves only missing readings."""
    return "p_true" in measured_signals(run) and sample_table(run)["p_true"].count() > 0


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
