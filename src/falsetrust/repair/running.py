"""Repair a run's samples, from choosing them to the report."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError, Stopped
from falsetrust.repair.estimate import add_chosen
from falsetrust.repair.plan import Overrides, plan_repairs
from falsetrust.repair.rounds import Repairer
from falsetrust.repair.selection import NO_SIGNAL, TOO_FEW_TASKS, Experiment, choose
from falsetrust.report import Report, report_runs
from falsetrust.store import RunReader, RunWriter
from falsetrust.study.bill import CostEstimate
from falsetrust.study.pipeline import Pipeline
from falsetrust.study.provenance import pin_signals, remember_cap
from falsetrust.study.running import checked_models, resumable
from falsetrust.study.settings import Repairs
from falsetrust.util.progress import Progress, silent
from falsetrust.util.text import counted
from falsetrust.verify.executor import Execution, open_executor

_FIXES = {
    TOO_FEW_TASKS: "Add tasks to the run: it takes at least 2 of one kind, and 20 for intervals. "
    "breaking, few-shot and few-shot-cot need no split.",
    NO_SIGNAL: "Add `--signal verbalized` to the command that made the run, and run it again.",
}


def repair_run(
    folder: Path | str,
    strategies: Sequence[str] | str,
    execution: Execution | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Report:
    """Do whatever part of the repairs the run lacks, and write its report.

    `settings` are the keys of a study file's `[repair]` table, and `base_url`, `price`,
    `allow_servers`, `suites`, `prompts`, `max_cost` and `concurrency` in place of the run's own.
    Raises Stopped where work is left that the same call would go on with.
    """
    wanted, overrides = _settings(strategies, settings)
    execution = execution or Execution()
    with resumable():
        with RunReader(folder) as stored:
            plan = plan_repairs(stored, wanted, overrides)
        with RunWriter(folder) as run:
            chosen = _possible(choose(plan, run))
            pin_signals(run, plan)
            remember_cap(run, plan)
            with (
                checked_models(plan),
                open_executor(execution) as executor,
                closing(Pipeline(plan, run, executor, execution, progress)) as pipeline,
            ):
                Repairer(pipeline, executor).repair(chosen)
        report = report_runs(folder)
    if pipeline.failures:
        raise Stopped(
            f"{counted(len(pipeline.failures), 'repair')} could not be finished: "
            f"{pipeline.failures[0].problem}",
            f"The others are in {report.html}. The same command tries these again.",
        )
    return report


def estimate_repair(
    folder: Path | str, strategies: Sequence[str] | str, **settings: Any
) -> CostEstimate:
    """The bill for what `repair_run` would do, if no repair stopped early. Nothing is written."""
    with RunReader(folder) as run:
        plan = plan_repairs(run, *_settings(strategies, settings))
        bill = CostEstimate(plan, run)
        add_chosen(bill, _possible(choose(plan, run)), run)
    return bill


def _settings(
    strategies: Sequence[str] | str, settings: dict[str, Any]
) -> tuple[Repairs, Overrides]:
    names = [strategies] if isinstance(strategies, str) else list(strategies)
    if not names:
        raise InputError("No strategy was named.", "Name one, such as feedback.")
    given = {key: value for key, value in settings.items() if value is not None}
    own = {field.name: given.pop(field.name) for field in fields(Overrides) if field.name in given}
    return Repairs.checked(given | {"strategies": names}, "The options"), Overrides(**own)


def _possible(chosen: list[Experiment]) -> list[Experiment]:
    """Refuse where nothing asked for can be done. Otherwise the report says what was not."""
    reasons = {reason for experiment in chosen for _, _, reason in experiment.choices}
    if reasons and reasons <= _FIXES.keys():
        name = next(experiment.strategy.name for experiment in chosen if experiment.choices)
        raise InputError(f"{name} cannot run: {min(reasons)}.", _FIXES[min(reasons)])
    return chosen
