"""A plan to repair a run, made from what the run says of itself."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from falsetrust.calls.trust import is_trusted
from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.prompts import Prompts
from falsetrust.records import Suite, Task
from falsetrust.signals import SIGNALS, Signal
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, task_records
from falsetrust.study.files import with_server
from falsetrust.study.plan import Plan, endpoints_of
from falsetrust.study.reverify import suites_of
from falsetrust.study.settings import ModelChoice, Repairs, Study

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overrides:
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


def plan_repairs(run: RunReader, settings: Repairs, overrides: Overrides) -> Plan:
    drawn = run.first_round_tasks()
    if not drawn or not run.facts().settings:
        raise InputError(f"{run.folder} holds no samples.", "Make some with `falsetrust run`.")
    facts = run.facts().as_json()
    asked = {model: facts.get("authors", {}).get(model, model) for model, _, _ in sorted(drawn)}
    study = _study(run, sorted({*asked.values()}), settings, overrides)
    suites = suites_of(run, {suite for _, suite, _ in drawn}, overrides.suites)
    tasks = _unchanged_tasks(run, suites, {(suite, task) for _, suite, task in drawn})
    endpoints = endpoints_of(study, facts)
    prompts = Prompts.of_run(
        run.facts("prompt/"), Path(overrides.prompts) if overrides.prompts else None
    )
    return Plan(study, prompts, endpoints, _signals(run, study), suites, tasks, None, asked=asked)


def _study(run: RunReader, names: list[str], settings: Repairs, overrides: Overrides) -> Study:
    stored = Study.checked(run.facts()["settings"], f"The settings in {run.folder}")
    servers, prices = run.facts("model/"), {c.name: c.price for c in stored.all_models}

    def as_run(name: str) -> ModelChoice:
        address = servers.get(name, {}).get("address")
        usual = address == open_model(name).address
        return ModelChoice(name=name, base_url=None if usual else address, price=prices.get(name))

    models, judge = list(map(as_run, names)), stored.judge and as_run(stored.judge.name)
    own = {choice.name: choice for choice in [*models, judge] if choice}
    told = settings.model
    if told and told.name in own and not (told.base_url or told.price):
        told = own[told.name]
    # Without another model, the run's own are the ones that repair.
    # The judge moves with them only if it shared their server.
    places = {(choice.provider, choice.base_url) for choice in models}
    beside = judge if judge and (judge.provider, judge.base_url) in places else None
    repairers = Study(models=[told]) if told else Study(models=models, judge=beside)
    moved = with_server(repairers, overrides.base_url, overrides.price).all_models
    now = own | {choice.name: choice for choice in moved}
    named = {overrides.base_url, settings.model and settings.model.base_url}
    for name, was in own.items():
        address = now[name].base_url
        if address and address not in {*named, *overrides.allow_servers}:
            _check_named(run, name, address)
        elif address != was.base_url:
            log.warning("%s is asked at %s, not at the server that made the run.", name, address)
    return stored.overridden(
        models=[now[name] for name in names],
        judge=judge and now[judge.name],
        repair=settings.model_copy(update={"model": told and now[told.name]}),
        max_cost=overrides.max_cost,
        concurrency=overrides.concurrency,
    )


def _check_named(run: RunReader, model: str, address: str) -> None:
    if not is_trusted(model, address):
        raise InputError(
            f"{run.folder} would send {model}'s requests and key to {address}, "
            "which you have not used on this machine.",
            f"If you trust that server, add --allow-server {address}",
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
    judge = study.judge and study.judge.name
    asked: dict[str, Any] = run.facts("signal/")
    return [
        SIGNALS.get(name)
        for name in measured_signals(run)
        if name not in asked or asked[name]["judge"] == judge
    ]
