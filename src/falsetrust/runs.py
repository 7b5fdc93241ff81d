"""The library calls that spend money: run a study or repair a run, or price either first."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from falsetrust.calls import RESUME, check_models, resumable
from falsetrust.errors import InputError, Stopped
from falsetrust.repair.plan import add_ceiling, add_chosen, plan_repairs
from falsetrust.repair.rounds import Repairer
from falsetrust.repair.selection import check_repairs, choose, choose_some
from falsetrust.report import Report, current_report, report_runs
from falsetrust.store import RunReader, RunWriter
from falsetrust.study import (
    CostEstimate,
    Study,
    audited,
    make_plan,
    open_pipeline,
    pin_signals,
    pin_variants,
    presumed,
    record_cap,
    record_plan,
    reverify_run,
    stored_facts,
    warn_of_other_verifiers,
)
from falsetrust.util.progress import Progress, silent
from falsetrust.util.text import counted
from falsetrust.verify.executor import Execution, open_executor


def run_study(
    study: Study,
    out: Path | str,
    execution: Execution | None = None,
    progress: Progress = silent,
    *,
    server_moved: bool = False,
    reverify: bool = False,
) -> Report:
    """Do whatever part of `study` the run folder `out` lacks, and write its report.

    A key that `study` does not set keeps the value that the run has. With `reverify`, the stored
    samples are labelled again and no model is called. Raises Stopped where work is left that the
    same call would resume.
    """
    execution = execution or Execution()
    with resumable():
        if reverify:
            reverify_run(study, out, execution, progress)
            return report_runs([Path(out)])
        plan = make_plan(study, out)
        check_repairs(plan)
        check_models(plan.endpoints)
        plan.check()
        with RunWriter(out) as run, open_executor(execution) as executor:
            plan = audited(plan, run, executor, progress)
            record_plan(run, plan, server_moved=server_moved)
            with open_pipeline(plan, run, executor, execution, progress) as pipeline:
                pipeline.fill()
                if plan.study.repair.strategies:
                    try:
                        chosen = choose(plan, run)
                    except InputError as error:
                        raise Stopped(f"Nothing was repaired. {error.problem}", RESUME) from None
                    Repairer(pipeline).repair(chosen)
            warn_of_other_verifiers(run)
        report = current_report(out)
    if failures := pipeline.caller.failures:
        others = f"The others are in {Path(out, 'report.html')}. " * (len(failures) < plan.size)
        raise Stopped(
            f"{counted(len(failures), 'sample')} of {plan.size:,} could not be had: {failures[0]}",
            f"{others}The same command tries these again.",
        )
    return report


def estimate_study(
    study: Study, out: Path | str, execution: Execution | None = None, progress: Progress = silent
) -> CostEstimate:
    """The cost of the part of `study` that the run folder `out` lacks.

    Nothing is written, built or audited: a task counts unless an earlier audit rules it out.
    """
    plan = make_plan(study, out)
    check_repairs(plan)
    plan.check()
    with ExitStack() as stack:
        run = stack.enter_context(RunReader(out)) if stored_facts(out).settings else None
        plan = presumed(plan, run, (execution or Execution()).backend_id)
        estimate = CostEstimate(plan, run)
        estimate.add_study()
        if plan.study.repair.strategies:
            if run and not estimate.total().calls:
                add_chosen(estimate, choose(plan, run), run)
            else:
                add_ceiling(estimate)
    return estimate


def repair_run(
    folder: Path | str,
    strategies: Sequence[str] | str,
    execution: Execution | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Report:
    """Do whatever part of the repairs the run lacks, and write its report.

    `settings` are the keys of a study file's `[repair]` table, and `base_url`, `price`,
    `allow_servers`, `suites`, `prompts`, `max_cost`, `concurrency`, `batch` and `batch_files` in
    place of the run's own. Raises Stopped where work is left that the same call would resume.
    """
    execution = execution or Execution()
    with resumable():
        with RunReader(folder) as stored:
            plan = plan_repairs(stored, strategies, settings)
        with RunWriter(folder) as run:
            chosen = choose_some(plan, run)
            pin_signals(run, plan)
            pin_variants(run, plan)
            record_cap(run, plan)
            with (
                open_executor(execution) as executor,
                open_pipeline(plan, run, executor, execution, progress) as pipeline,
            ):
                Repairer(pipeline).repair(chosen)
        report = current_report(folder)
    if failures := pipeline.caller.failures:
        raise Stopped(
            f"{counted(len(failures), 'repair')} could not be finished: {failures[0]}",
            f"The others are in {report.html}. The same command tries these again.",
        )
    return report


def estimate_repair(
    folder: Path | str, strategies: Sequence[str] | str, **settings: Any
) -> CostEstimate:
    """The cost of what `repair_run` would do, if no repair stopped early. Nothing is written."""
    with RunReader(folder) as run:
        plan = plan_repairs(run, strategies, settings)
        estimate = CostEstimate(plan, run)
        add_chosen(estimate, choose_some(plan, run), run)
    return estimate
