"""Record how a run was made, and refuse changes that would mix unlike rows."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from falsetrust.errors import InputError
from falsetrust.kinds.imported import located
from falsetrust.records import Suite, Task, digest
from falsetrust.signals import FunctionSignal, Input, signal_names, spec_of
from falsetrust.signals.fitted import Fit
from falsetrust.store import RunWriter
from falsetrust.store.batches import Ledger
from falsetrust.store.facts import Declared
from falsetrust.store.writer import NEW_FOLDER
from falsetrust.study.plan import Plan
from falsetrust.verify.audit import UnverifiableAudit
from falsetrust.verify.executor import Execution, verifier_version

_PACKAGES = ("falsetrust", "openai", "anthropic", "genai-prices", "transformers", "torch")


def record_plan(run: RunWriter, plan: Plan, *, server_moved: bool = False) -> None:
    """More models, tasks, temperatures, samples and signals may join a run. Little else may."""
    study = plan.study
    specs = {signal.name: spec_of(signal) for signal in plan.signals}
    named = [name for name in study.signals if isinstance(name, str)]
    places = {
        "suites": study.suites and [suite.source for suite in plan.suites],
        "given": study.given and located(study.given),
        "signals": [
            specs[signal_names([n])[0].partition(":")[0]] if ":" in n else n for n in named
        ],
        # A run can come from anyone, and must not choose where files are written.
        "limits": study.limits.model_copy(update={"batch_files": None}),
    }
    settings = study.model_copy(update=places)
    with run.at_once():
        plan.solver.record(run, plan.tasks)
        pin_signals(run, plan)
        _declare_signals(run, plan)
        pin_variants(run, plan)
        _pin_servers(run, plan, server_moved)
        for task, audit in plan.audits:
            run.put_task(task, audit, audited=not isinstance(audit, UnverifiableAudit))
        record_suites(run, plan.suites)
        for task in () if study.labelled else plan.tasks:
            run.set_fact(f"environment/{task.suite}", vars(task.runtime))
        _record_authors(run, plan)
        record_abilities(run, plan)
        run.set_fact("stopped_early", True)
        run.set_fact("settings", settings.model_dump(mode="json"))
        run.set_fact("keep_unsound", study.keep_unsound)
        run.set_fact("planned", plan.size)
        run.set_fact("versions", _versions())


def record_suites(run: RunWriter, suites: Sequence[Suite]) -> None:
    for suite in suites:
        run.set_fact(f"suite/{suite.name}", {"source": suite.source, "version": suite.version})


def record_cap(run: RunWriter, plan: Plan) -> None:
    """The cap is on all that the run has paid, whichever command set it."""
    settings = run.facts().as_json()["settings"]
    settings["limits"]["max_cost"] = plan.study.limits.max_cost
    run.set_fact("settings", settings)


def record_abilities(run: RunWriter, plan: Plan) -> None:
    """What replies have shown, so that no later command pays to find it out again."""
    for name, endpoint in plan.endpoints.items():
        found = endpoint.abilities
        shown = {"reasons": True} if found.reasons else {}
        run.set_fact(f"abilities/{name}", shown | ({} if found.logprobs else {"logprobs": False}))
    names = {signal.name for signal in plan.signals}
    others = [
        g for g in run.facts().unavailable if not (g.model in plan.rows and g.signal in names)
    ]
    run.set_fact("unavailable", [gap.model_dump() for gap in others + plan.unavailable()])


def pin_signals(run: RunWriter, plan: Plan) -> None:
    study = plan.study
    asked = {
        "judge": study.judge and study.judge.row,
        "temperature": study.confidence_temperature,
        "max_tokens": study.limits.confidence_tokens,
    }
    for signal in (signal for signal in plan.signals if signal.prompts):
        key, before = f"signal/{signal.name}", run.facts().signals.get(signal.name)
        if before and before.max_tokens < study.limits.confidence_tokens:
            run.set_fact(key, before.model_dump() | {"max_tokens": asked["max_tokens"]})
        what = f"The judge, temperature or token limit of {signal.name}"
        run.pin_fact(key, asked, what, raise_only=True)
        if study.judge:
            run.set_fact("judge", study.judge.row)
        run.pin_prompts(signal.prompts, plan.prompts.sources)


def _declare_signals(run: RunWriter, plan: Plan) -> None:
    """Readings of one name must all mean the same."""
    declared = {
        name: Declared(description=f"the imported column {name}", scaled=True)
        for name in plan.study.columns
    }
    for signal in plan.signals:
        fit = Fit.load(signal.saved) if signal.saved else None
        declared[signal.name] = Declared(
            description=signal.description,
            argument=fit.argument if fit else signal.argument,
            fitted=Input.FIT in signal.needs,
            saved=digest(fit.model_dump()) if fit else "",
            scaled=signal.score or isinstance(signal, FunctionSignal),
            score=signal.score,
        )
        if fit:
            run.put_fits(signal.name, [fit.model_dump_json()])
    before = run.facts().declared
    for name, now in declared.items():
        was = before.get(name, Declared())
        same = (was.argument, was.saved, was.scaled) == (now.argument, now.saved, now.scaled)
        if not same and run.count_readings(name):
            raise InputError(f"The signal {name} is not the one that {run.folder} has.", NEW_FOLDER)
        if (now.argument or now.fitted or now.scaled) and not (same and name in before):
            run.set_fact(f"declared/{name}", now.model_dump())


def pin_variants(run: RunWriter, plan: Plan) -> None:
    """A row's calls are stored under its name, so that must go on meaning one thing."""
    facts, used = run.facts(), {spent["model"] for spent in run.spend()} | Ledger(run).models()
    for row, endpoint in plan.endpoints.items():
        variant = endpoint.choice.variant
        if variant != facts.variants.get(row) and row in used:
            raise InputError(
                f"In {run.folder}, {row} has another model, effort, system prompt or extra fields.",
                "Give the new variant a --label of its own.",
            )
        if variant:
            run.set_fact(f"variant/{row}", variant.model_dump())


def provenance_of(task: Task, execution: Execution) -> dict[str, object]:
    """What makes a verdict on one of the task's samples."""
    return {
        "verifier": verifier_version(),
        "version": _versions()["falsetrust"],
        "sandbox": execution.sandbox or "default",
        "runtime": vars(task.runtime),
        "task": task.digest,
    }


def _record_authors(run: RunWriter, plan: Plan) -> None:
    if any(row != model for row, model in plan.rows.items()):
        authors = run.facts().authors | dict(plan.rows)
        run.set_fact("authors", authors)
        if plan.study.models and not plan.study.judge and len({*authors.values()}) == 1:
            run.set_fact("judge", plan.study.models[0].row)


def _pin_servers(run: RunWriter, plan: Plan, server_moved: bool) -> None:
    for name, endpoint in plan.endpoints.items():
        key, server = f"model/{name}", {"address": endpoint.model.address}
        if server_moved:
            run.set_fact(key, server)
        run.pin_fact(
            key,
            server,
            f"The server of {name}",
            "If it is the same model at a new address, add --server-moved. "
            "If not, start a new run with another --out folder.",
        )


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
