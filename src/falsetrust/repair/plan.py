"""A plan to repair a run, from what the run says of itself, and its cost if none stopped early."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from falsetrust.calls import ModelChoice
from falsetrust.calls.trust import require_trusted
from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.records import Sample, Suite, Task
from falsetrust.repair.rounds import Attempt, Version, run_rounds
from falsetrust.repair.selection import Experiment, by_sample, experiments, tasks_to_repair
from falsetrust.signals import Signal, is_score, resolve_signals
from falsetrust.solvers import NO_MODEL
from falsetrust.solvers.chat import ChatSolver
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, task_records
from falsetrust.study import (
    CostEstimate,
    Plan,
    Repairs,
    Study,
    lacking,
    solver_settings,
    stand_in_code,
    stored_study,
    subject_of,
    suites_of,
    with_server,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Overrides:
    """What to use in place of the run's own."""

    base_url: str | None = None
    price: tuple[float, float] | None = None
    """Like `base_url`, it is for the model that repairs."""
    allow_servers: Collection[str] = ()
    suites: Sequence[str] = ()
    """Where the run's suites are now."""
    prompts: Path | str | None = None
    max_cost: float | None = None
    concurrency: int | None = None
    batch: bool | None = None
    batch_files: Path | str | None = None


def plan_repairs(run: RunReader, strategies: Sequence[str] | str, keywords: dict[str, Any]) -> Plan:
    """`keywords` are the keys of a study file's `[repair]` table, and those of `_Overrides`."""
    names = [strategies] if isinstance(strategies, str) else list(strategies)
    if not names:
        raise InputError("No strategy was named.", "Name one, such as feedback.")
    given = {key: value for key, value in keywords.items() if value is not None}
    overrides = _Overrides(
        **{f.name: given.pop(f.name) for f in fields(_Overrides) if f.name in given}
    )
    settings = Repairs.checked(given | {"strategies": names}, "An option")

    drawn, facts = run.first_round_tasks(), run.facts()
    if not drawn or not facts.settings:
        raise InputError(f"{run.folder} holds no samples.", "Make some with `falsetrust run`.")
    rows = {row: facts.authors.get(row, row) for row, _, _ in sorted(drawn)}
    suites = suites_of(run, {suite for _, suite, _ in drawn}, overrides.suites)
    if NO_MODEL in rows.values():
        if not settings.model:
            raise InputError(f"{run.folder} has no model to repair with.", "Name one with --model.")
        rows = {row: model or settings.model.name for row, model in rows.items()}
    study = _study(run, sorted({*rows.values()}), settings, overrides)
    tasks = _unchanged_tasks(run, suites, {(suite, task) for _, suite, task in drawn})
    prompts = Path(overrides.prompts) if overrides.prompts else None
    solver = ChatSolver(solver_settings(study, suites, facts, prompts))
    return Plan(study, solver, _signals(run, study), suites, tasks, rows)


def _study(run: RunReader, names: list[str], settings: Repairs, overrides: _Overrides) -> Study:
    facts = run.facts()
    stored = stored_study(facts, run.folder)

    def as_run(name: str) -> ModelChoice:
        address = facts.address_of(name)
        base_url = None if address == open_model(facts.model_of(name)).address else address
        return ModelChoice.of_row(name, facts).model_copy(update={"base_url": base_url})

    models, judge = list(map(as_run, names)), stored.judge and as_run(stored.judge.row)
    own = {choice.row: choice for choice in [*models, judge] if choice}
    told = settings.model
    if told and told.row in own and not (told.base_url or told.price):
        told = own[told.row]
    # Without another model, the run's own are the ones that repair.
    # The judge moves with them only if it shared their server.
    places = {(choice.provider, choice.base_url) for choice in models}
    beside = judge if judge and (judge.provider, judge.base_url) in places else None
    repairers = Study(models=[told]) if told else Study(models=models, judge=beside)
    moved = with_server(repairers, overrides.base_url, overrides.price).all_models
    now = own | {choice.row: choice for choice in moved}
    named = {overrides.base_url, settings.model.base_url if settings.model else None}
    for name, was in own.items():
        address = now[name].base_url
        require_trusted(was.name, address, run.folder, {*named, *overrides.allow_servers})
        if address != was.base_url:
            log.warning("%s is asked at %s, not at the server that made the run.", name, address)
    return stored.overridden(
        models=[now[name] for name in names],
        judge=judge and now[judge.row],
        repair=settings.model_copy(update={"model": told and now[told.row]}),
        max_cost=overrides.max_cost,
        concurrency=overrides.concurrency,
        batch=bool(overrides.batch) if overrides.batch_files else overrides.batch,
        batch_files=overrides.batch_files,
    )


def _unchanged_tasks(
    run: RunReader, suites: list[Suite], drawn: set[tuple[str, str]]
) -> list[Task]:
    loaded = {(task.suite, task.id): task for suite in suites for task in suite.tasks}
    digests = {(row["suite"], row["task_id"]): row["digest"] for row in task_records(run)}
    for key in sorted(drawn):
        if key not in loaded or loaded[key].digest != digests[key]:
            raise InputError(
                f"The task {key[1]} has changed or gone since {run.folder} was made, "
                "so a repair would not face the same tests as its original.",
                f"Label its samples again with `falsetrust run --reverify --out {run.folder}`, "
                "or give the suite as it was with --suite.",
            )
    return [loaded[key] for key in sorted(drawn)]


def _signals(run: RunReader, study: Study) -> list[Signal]:
    """Every signal that the run measured with the judge that it has now."""
    judge = study.judge and study.judge.row
    asked, declared = run.facts().signals, run.facts().declared
    # A user's column or function is not at hand for new code.
    imported = {name for name, one in declared.items() if one.scaled and not is_score(name)}
    return resolve_signals(
        f"{name}:{declared[name].argument}" if name in declared else name
        for name in measured_signals(run)
        if name not in imported and (name not in asked or asked[name].judge == judge)
    )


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
