"""Record how a run was made, and refuse changes that would mix unlike rows."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from falsetrust.records import digest
from falsetrust.store import RunWriter
from falsetrust.study.generation import GENERATION_PROMPTS
from falsetrust.study.plan import Plan
from falsetrust.verify.given import sample_files

_PACKAGES = ("falsetrust", "openai", "genai-prices", "transformers", "torch")


def record_plan(run: RunWriter, plan: Plan, *, server_moved: bool = False) -> None:
    """More models, tasks, temperatures, samples and signals may join a run. Little else may."""
    study = plan.study
    settings = study.model_copy(update={"suites": [suite.source for suite in plan.suites]})
    with run.at_once():
        _pin_sampling(run, plan)
        pin_signals(run, plan)
        pin_servers(run, plan, server_moved=server_moved)
        for task, audit in plan.audits:
            run.put_task(task, audit)
        for suite in plan.suites:
            run.set_fact(f"suite/{suite.name}", {"source": suite.source, "version": suite.version})
        for task in plan.tasks:
            run.set_fact(f"environment/{task.suite}", vars(task.runtime))
        gaps = run.facts().get("unavailable", [])
        run.set_fact("unavailable", gaps + [gap for gap in plan.unavailable() if gap not in gaps])
        run.set_fact("settings", settings.model_dump(mode="json"))
        run.set_fact("keep_unsound", study.keep_unsound)
        run.set_fact("planned", plan.size)
        run.set_fact("versions", _versions())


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
            what = f"The judge, temperature or token limit of {signal.name}"
            run.pin_fact(f"signal/{signal.name}", asked, what)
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
        run.pin_fact("max_tokens", plan.study.limits.max_tokens, "The token limit")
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
