"""A plan to repair a run, made from what the run says of itself."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from falsetrust.calls import ModelChoice
from falsetrust.calls.trust import require_trusted
from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.records import Suite, Task
from falsetrust.signals import Signal, is_score, resolve_signals
from falsetrust.solvers import NO_MODEL
from falsetrust.solvers.chat import ChatSolver
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, task_records
from falsetrust.study import (
    Plan,
    Repairs,
    Study,
    solver_settings,
    stored_study,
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
