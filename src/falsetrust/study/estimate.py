"""What a study would call and cost, worked out without calling a model."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from falsetrust.records import Sample
from falsetrust.repair.estimate import add_ceiling, add_chosen
from falsetrust.repair.selection import choose
from falsetrust.signals import Signal
from falsetrust.solvers.chat import check_windows, generation_text
from falsetrust.store import RunReader
from falsetrust.study.bill import CostEstimate, stand_in_code
from falsetrust.study.draws import PlannedSample
from falsetrust.study.measuring import lacking, subject_of
from falsetrust.study.pipeline import needs_more_room
from falsetrust.study.plan import audited, make_plan
from falsetrust.study.remembered import stored_facts
from falsetrust.study.settings import Study
from falsetrust.util.progress import Progress, silent
from falsetrust.verify.executor import Execution, open_executor


def estimate_study(
    study: Study, out: Path | str, execution: Execution | None = None, progress: Progress = silent
) -> CostEstimate:
    """The bill for the part of `study` that the run folder `out` lacks. Nothing is written."""
    plan = make_plan(study, out)
    check_windows(plan)
    with open_executor(execution or Execution()) as executor:
        plan = audited(plan, executor, progress)
    with ExitStack() as stack:
        run = stack.enter_context(RunReader(out)) if stored_facts(out) else None
        bill = CostEstimate(plan, run)
        for model in plan.models:
            draws = sorted(plan.draws(model), key=lambda draw: draw.cohort)
            for _, cohort in groupby(draws, lambda draw: draw.cohort):
                _add_cohort(bill, list(cohort), run)
        if plan.study.repair.strategies:
            if run and not bill.total().calls:
                add_chosen(bill, choose(plan, run), run)
            else:
                add_ceiling(bill)
    return bill


def _add_cohort(bill: CostEstimate, draws: list[PlannedSample], run: RunReader | None) -> None:
    plan, task, model = bill.plan, draws[0].task, draws[0].model
    cohort = run.cohort(draws[0].cohort) if run else []
    stored = {s.sample_id: s for s in cohort if run and not needs_more_room(s, plan, run)}
    samples = [sample for draw in draws if (sample := stored.get(draw.sample_id, draw.given))]
    codes = [sample.code for sample in samples if sample.code is not None]
    alone, together = plan.signals_of(model, cohort=False), plan.signals_of(model, cohort=True)
    if new := len(draws) - len(samples):
        bill.add_sample(draws[0], generation_text(task, plan, model), new)
        bill.add_signals(model, alone, [subject_of(task, stand_in_code(task))], new)
        codes += [f"{stand_in_code(task)}\n{number}" for number in range(new)]
    for code, names in set(_unread(samples, alone, run)):
        signals = [signal for signal in alone if signal.name in names]
        bill.add_signals(model, signals, [subject_of(task, code)], stored=True)
    if task.probes_file is None and (new or any(_unread(samples, together, run))):
        bill.add_signals(model, together, [subject_of(task, code) for code in codes])


def _unread(
    samples: list[Sample], signals: list[Signal], run: RunReader | None
) -> Iterator[tuple[str, tuple[str, ...]]]:
    for sample in samples:
        unread = lacking(signals, run.readings(sample.sample_id) if run else {})
        if unread and sample.code is not None:
            yield sample.code, tuple(signal.name for signal in unread)
