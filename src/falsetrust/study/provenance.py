"""Record how a run was made, and refuse changes that would mix unlike rows."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import product

from falsetrust.records import digest
from falsetrust.solvers.chat import GENERATION_PROMPTS
from falsetrust.solvers.imported import sample_files
from falsetrust.store import RunWriter
from falsetrust.store.writer import NEW_FOLDER
from falsetrust.study.plan import Plan
from falsetrust.verify.audit import UnverifiableAudit

_PACKAGES = ("falsetrust", "openai", "genai-prices", "transformers", "torch")
_RAISE_ONLY = f"A token limit can be raised, but not lowered. {NEW_FOLDER}"


def record_plan(run: RunWriter, plan: Plan, *, server_moved: bool = False) -> None:
    """More models, tasks, temperatures, samples and signals may join a run. Little else may."""
    study = plan.study
    places = {
        "suites": [suite.source for suite in plan.suites],
        "given": study.given and study.given.resolve(),
    }
    settings = study.model_copy(update=places)
    with run.at_once():
        _pin_sampling(run, plan)
        pin_signals(run, plan)
        pin_servers(run, plan, server_moved=server_moved)
        for task, audit in plan.audits:
            run.put_task(task, audit, audited=not isinstance(audit, UnverifiableAudit))
        for suite in plan.suites:
            run.set_fact(f"suite/{suite.name}", {"source": suite.source, "version": suite.version})
        for task in plan.tasks:
            run.set_fact(f"environment/{task.suite}", vars(task.runtime))
        _record_authors(run, plan)
        record_abilities(run, plan)
        run.set_fact("stopped_early", True)
        run.set_fact("settings", settings.model_dump(mode="json"))
        run.set_fact("keep_unsound", study.keep_unsound)
        run.set_fact("planned", plan.size)
        run.set_fact("versions", _versions())


def remember_cap(run: RunWriter, plan: Plan) -> None:
    """The cap is on all that the run has paid, whichever command set it."""
    settings = run.facts()["settings"]
    settings["limits"]["max_cost"] = plan.study.limits.max_cost
    run.set_fact("settings", settings)


def record_abilities(run: RunWriter, plan: Plan) -> None:
    """What replies have shown, so that no later command pays to find it out again."""
    for name, endpoint in plan.endpoints.items():
        found = endpoint.abilities
        shown = {"reasons": True} if found.reasons else {}
        run.set_fact(f"abilities/{name}", shown | ({} if found.logprobs else {"logprobs": False}))
    planned = set(product(plan.models, (signal.name for signal in plan.signals)))
    earlier = run.facts().get("unavailable", [])
    kept = [gap for gap in earlier if (gap["model"], gap["signal"]) not in planned]
    run.set_fact("unavailable", kept + plan.unavailable())


def _record_authors(run: RunWriter, plan: Plan) -> None:
    if any(name != model for name, model in plan.asked.items()):
        authors = run.facts().get("authors", {}) | dict(plan.asked)
        run.set_fact("authors", authors)
        if not plan.study.judge and len({*authors.values()}) == 1:
            run.set_fact("judge", plan.study.models[0].name)


def pin_prompt(run: RunWriter, plan: Plan, name: str) -> None:
    run.pin_fact(f"prompt/{name}", plan.prompts.sources[name], f"The prompt {name!r}")


def pin_servers(run: RunWriter, plan: Plan, *, server_moved: bool = False) -> None:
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


def pin_signals(run: RunWriter, plan: Plan) -> None:
    study = plan.study
    for signal in plan.signals:
        if signal.prompts:
            asked = {
                "judge": study.judge and study.judge.name,
                "temperature": study.confidence_temperature,
                "max_tokens": study.limits.confidence_tokens,
            }
            key, before = f"signal/{signal.name}", run.facts("signal/").get(signal.name)
            if before and before["max_tokens"] < study.limits.confidence_tokens:
                run.set_fact(key, before | {"max_tokens": study.limits.confidence_tokens})
            what = f"The judge, temperature or token limit of {signal.name}"
            run.pin_fact(key, asked, what, _RAISE_ONLY)
            if study.judge:
                run.set_fact("judge", study.judge.name)
        for name in signal.prompts:
            pin_prompt(run, plan, name)


def _pin_sampling(run: RunWriter, plan: Plan) -> None:
    given = plan.study.given
    origin = digest([file.read_bytes() for file in sample_files(given)]) if given else "generated"
    run.pin_fact("origin", origin, "The source of the samples (--from)")
    if given is None:
        run.pin_fact("seed", plan.study.seed, "The seed")
        limit = plan.study.limits.max_tokens
        run.set_fact("max_tokens", max(limit, run.facts().get("max_tokens", 0)))
        run.pin_fact("max_tokens", limit, "The token limit", _RAISE_ONLY)
        for kind in {task.kind for task in plan.tasks}:
            pin_prompt(run, plan, GENERATION_PROMPTS[kind])
        if any(task.repository for task in plan.tasks):
            run.pin_fact("context_tokens", plan.study.limits.context_tokens, "The context limit")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
