"""Run a study from start to report."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from falsetrust.errors import Stopped
from falsetrust.progress import Progress, silent
from falsetrust.report import Report, report_runs
from falsetrust.store import RunWriter
from falsetrust.study.generation import check_windows
from falsetrust.study.pipeline import Pipeline
from falsetrust.study.plan import Plan, audited, make_plan
from falsetrust.study.provenance import record_plan
from falsetrust.study.repairs.choosing import check_repairs, choose
from falsetrust.study.repairs.rounds import Repairer
from falsetrust.study.servers import remember_servers
from falsetrust.study.settings import Study
from falsetrust.text import counted
from falsetrust.verify.executor import Execution, open_executor

RESUME = "Run the same command to go on."


def run_study(
    study: Study,
    out: Path | str,
    execution: Execution | None = None,
    progress: Progress = silent,
    *,
    server_moved: bool = False,
) -> Report:
    """Do whatever part of `study` the run folder `out` lacks, and write its report.

    Raises Stopped where work is left that the same call would go on with.
    """
    with resumable():
        plan = make_plan(study)
        check_repairs(plan)
        with (
            checked_models(plan),
            RunWriter(out) as run,
            open_executor(execution or Execution()) as executor,
        ):
            check_windows(plan)
            plan = audited(plan, executor, progress)
            record_plan(run, plan, server_moved=server_moved)
            with closing(Pipeline(plan, run, executor, progress)) as pipeline:
                _fill(pipeline)
                if study.repair.strategies:
                    Repairer(pipeline, executor).repair(choose(plan, run))
        report = report_runs([Path(out)])
    if pipeline.failures:
        raise Stopped(
            f"{counted(len(pipeline.failures), 'sample')} of {plan.size:,} could not be had: "
            f"{pipeline.failures[0].problem}",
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


def _fill(pipeline: Pipeline) -> None:
    plan = pipeline.plan
    for stage in ("Sampling", "Verifying", "Confidence"):
        pipeline.totals[stage] = plan.size
        pipeline.advance(stage, 0)
    for model in plan.models:
        pipeline.work_through(model, plan.draws(model), pipeline.complete)
    pipeline.verifier.finish()
    for model in plan.models:
        _compare_siblings(pipeline, model)


def _compare_siblings(pipeline: Pipeline, model: str) -> None:
    if not (signals := pipeline.plan.signals_of(model, cohort=True)):
        return
    tasks = {draw.cohort: draw.task for draw in pipeline.plan.draws(model)}
    pipeline.totals["Comparing"] = len(tasks) * len(pipeline.plan.models)

    def compare(cohort: str) -> None:
        pipeline.measurer.measure_cohort(tasks[cohort], cohort, signals)
        pipeline.advance("Comparing")

    pipeline.work_through(model, tasks, compare)
