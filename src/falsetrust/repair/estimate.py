"""What repairs would call and cost, if none stopped early."""

from contextlib import suppress
from functools import partial
from itertools import groupby

from falsetrust.records import Sample
from falsetrust.repair.rounds import Attempt, Version, run_rounds
from falsetrust.repair.selection import Experiment, by_sample, experiments, tasks_to_repair
from falsetrust.store import RunReader
from falsetrust.study import CostEstimate, lacking, stand_in_code, subject_of


class _NotDrawn(Exception):
    """The round is not in the run, so what follows it cannot be known."""


def add_chosen(estimate: CostEstimate, chosen: list[Experiment], run: RunReader) -> None:
    """Count the rounds that the chosen samples lack."""
    plan, tasks = estimate.plan, tasks_to_repair(estimate.plan)
    for model in plan.rows:
        for sample_id, sample_experiments in by_sample(chosen, model).items():
            original = run.sample(sample_id)
            assert original
            task = tasks[f"{original.suite}/{original.task_id}"]
            billed: set[str] = set()
            for experiment in sample_experiments:
                attempt = Attempt(plan, experiment, task, original)
                start = attempt.version(run, original)
                for arm in attempt.arms:
                    stored = partial(_stored_round, estimate, run, billed, attempt, arm)
                    with suppress(_NotDrawn):
                        run_rounds(
                            start, stored, experiment.rounds, tested=experiment.strategy.tested
                        )


def add_ceiling(estimate: CostEstimate) -> None:
    """Before the samples exist: as if every strategy chose every one that it could."""
    plan, tasks = estimate.plan, tasks_to_repair(estimate.plan)
    planned = experiments(plan)
    for model in plan.rows:
        for name, group in groupby(plan.samples(model), lambda d: f"{d.task.suite}/{d.task.id}"):
            first, *others = group
            if name not in tasks:
                continue
            task, code = first.task, stand_in_code(first.task)
            original = Sample(first.sample_id, task.suite, task.id, model, None, None, code)
            attempts = [
                Attempt(plan, experiment, task, original)
                for experiment in planned
                if experiment.model == model and not experiment.strategy.obstacle(task)
            ]
            _add_every_round(estimate, attempts, 1 + len(others))


def _add_every_round(estimate: CostEstimate, attempts: list[Attempt], samples: int) -> None:
    billed: set[str] = set()
    for attempt in attempts:
        start = Version(attempt.original, True, "")
        for arm in attempt.arms:
            _add_rounds(estimate, billed, attempt, arm, 1, start, samples)


def _stored_round(
    estimate: CostEstimate,
    run: RunReader,
    billed: set[str],
    attempt: Attempt,
    arm: str,
    number: int,
    latest: Version,
) -> Version:
    sample = run.sample(attempt.planned(arm, number).sample_id)
    if sample is None:
        _add_rounds(estimate, billed, attempt, arm, number, latest)
        raise _NotDrawn
    if sample.code is not None and sample.sample_id not in billed:
        billed.add(sample.sample_id)
        model = attempt.original.model
        unread = lacking(
            estimate.plan.signals_of(model, cohort=False), run.readings(sample.sample_id)
        )
        estimate.add_signals(model, unread, [subject_of(attempt.task, sample.code)])
    return attempt.version(run, sample)


def _add_rounds(
    estimate: CostEstimate,
    billed: set[str],
    attempt: Attempt,
    arm: str,
    first: int,
    latest: Version,
    times: int = 1,
) -> None:
    """Count round `first` and all after it, but for those that another experiment shares."""
    rounds = [
        attempt.planned(arm, number) for number in range(first, attempt.experiment.rounds + 1)
    ]
    if new := [planned for planned in rounds if planned.sample_id not in billed]:
        billed.update(planned.sample_id for planned in new)
        model, times = attempt.original.model, times * len(new)
        subject = subject_of(attempt.task, latest.sample.code or "")
        estimate.repairs += times
        estimate.add_code(new[0], [attempt.request(arm, first, latest)], times)
        estimate.add_signals(model, estimate.plan.signals_of(model, cohort=False), [subject], times)
