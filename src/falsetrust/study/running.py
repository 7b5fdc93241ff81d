"""Run a study from start to report."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from falsetrust.calls.trust import remember_servers
from falsetrust.errors import CallFailed, InputError, Stopped
from falsetrust.repair.rounds import Repairer
from falsetrust.repair.selection import Experiment, check_repairs, choose
from falsetrust.report import Report, report_runs
from falsetrust.solvers.chat import check_windows, generation_text
from falsetrust.store import RunWriter
from falsetrust.study.draws import PlannedSample
from falsetrust.study.measuring import lacking
from falsetrust.study.pipeline import Pipeline
from falsetrust.study.plan import Plan, audited, make_plan
from falsetrust.study.provenance import record_abilities, record_plan
from falsetrust.study.reverify import reverify_run, warn_of_other_verifiers
from falsetrust.study.settings import Study
from falsetrust.util.progress import Progress, silent
from falsetrust.util.text import counted
from falsetrust.verify.executor import Execution, open_executor

RESUME = "Run the same command to go on."
_FIRST_SAMPLES = 3
"""How many may be drawn in search of code to ask a judge about."""

log = logging.getLogger(__name__)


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
    same call would go on with.
    """
    execution = execution or Execution()
    with resumable():
        if reverify:
            reverify_run(study, out, execution, progress)
            return report_runs([Path(out)])
        plan = make_plan(study, out)
        check_repairs(plan)
        with (
            checked_models(plan),
            RunWriter(out) as run,
            open_executor(execution) as executor,
        ):
            check_windows(plan)
            plan = audited(plan, executor, progress)
            record_plan(run, plan, server_moved=server_moved)
            with closing(Pipeline(plan, run, executor, execution, progress)) as pipeline:
                _fill(pipeline)
                run.set_fact("stopped_early", False)
                if study.repair.strategies:
                    Repairer(pipeline, executor).repair(_chosen(plan, run))
            warn_of_other_verifiers(run)
        report = report_runs([Path(out)])
    if pipeline.failures:
        raise Stopped(
            f"{counted(len(pipeline.failures), 'sample')} of {plan.size:,} could not be had: "
            f"{pipeline.failures[0]}",
            f"The others are in {Path(out, 'report.html')}. The same command tries these again.",
        )
    return report


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Stopped("Interrupted. All finished work is stored.", RESUME) from None


@contextmanager
def checked_models(plan: Plan) -> Iterator[None]:
    """Find a missing key or an unknown model before any other is called, and close them after."""
    try:
        for endpoint in plan.endpoints.values():
            endpoint.model.check()
        remember_servers(plan.endpoints.values())
        yield
    finally:
        for endpoint in plan.endpoints.values():
            endpoint.model.close()


def _chosen(plan: Plan, run: RunWriter) -> list[Experiment]:
    try:
        return choose(plan, run)
    except InputError as error:
        raise Stopped(f"Nothing was repaired. {error.problem}", RESUME) from None


def _try_every_model(pipeline: Pipeline) -> None:
    """One real call to each, so that a retired model or a missing ability is known at once."""
    plan, run = pipeline.plan, pipeline.run
    if not any(endpoint.model.address for endpoint in plan.endpoints.values()):
        return
    known = plan.unavailable()

    def is_due(draw: PlannedSample) -> bool:
        signals = plan.signals_of(draw.model, cohort=False)
        unread = lacking(signals, run.readings(draw.sample_id))
        return not run.sample(draw.sample_id) or bool(unread)

    due = {m: list(islice(filter(is_due, plan.draws(m)), _FIRST_SAMPLES)) for m in plan.models}
    firsts = [draws[0] for draws in due.values() if draws]
    if firsts and (repairer := plan.study.repair.strategies and plan.study.repair.model):
        trial = replace(firsts[0], model=repairer.name, given=None)
        if repairer.name not in plan.models:
            with suppress(CallFailed):
                pipeline.write(trial, generation_text(trial.task, plan, trial.model))
    # A call that fails for a reason of its own is made again, and counted, with the rest.
    for draw in firsts:
        with suppress(CallFailed):
            pipeline.sample(draw)
    for draws in due.values():
        for draw in draws:
            with suppress(CallFailed):
                if (sample := pipeline.sample(draw)).code is not None:
                    pipeline.assess(draw.task, sample)
                    break
    pipeline.verifier.finish()
    for gap in plan.unavailable():
        if gap not in known:
            log.warning("%(signal)s will be missing for %(model)s: %(reason)s.", gap)
    record_abilities(run, plan)


def _fill(pipeline: Pipeline) -> None:
    plan = pipeline.plan
    _try_every_model(pipeline)
    for stage in ("Sampling", "Verifying", "Confidence"):
        pipeline.totals[stage] = plan.size
        pipeline.advance(stage, 0)
    gaps = plan.unavailable()
    for model in plan.models:
        pipeline.work_through(model, plan.draws(model), pipeline.complete)
    if any(gap not in plan.unavailable() for gap in gaps):
        # The first replies lacked log-probabilities, and later ones had them.
        pipeline.verifier.finish()
        pipeline.totals, pipeline.failures = {}, []
        for model in plan.models:
            pipeline.work_through(model, plan.draws(model), pipeline.complete)
    pipeline.verifier.finish()
    for model in plan.models:
        _compare_siblings(pipeline, model)
    record_abilities(pipeline.run, plan)


def _compare_siblings(pipeline: Pipeline, model: str) -> None:
    if not (signals := pipeline.plan.signals_of(model, cohort=True)):
        return
    tasks = {draw.cohort: draw.task for draw in pipeline.plan.draws(model)}
    pipeline.totals["Comparing"] = len(tasks) * len(pipeline.plan.models)

    def compare(cohort: str) -> None:
        pipeline.measurer.measure_cohort(tasks[cohort], cohort, signals)
        pipeline.advance("Comparing")

    pipeline.work_through(model, tasks, compare)
