"""A study with its names resolved and its input checked, before anything is paid for."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from falsetrust.calls.endpoints import Endpoint, open_endpoints
from falsetrust.errors import InputError
from falsetrust.prompts import Prompts
from falsetrust.records import Suite, Task, TaskAudit
from falsetrust.signals import Signal, resolve_signals
from falsetrust.solvers.imported import ImportedSample, read_samples
from falsetrust.study.draws import PlannedSample, draws_given, draws_to_generate, name_authors
from falsetrust.study.remembered import at_its_servers, continued, stored_facts, topic
from falsetrust.study.settings import Study
from falsetrust.suites import load_suite, select_tasks
from falsetrust.util.progress import Progress
from falsetrust.util.text import counted
from falsetrust.verify.audit import UnverifiableAudit, audit_tasks
from falsetrust.verify.executor import Executor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    study: Study
    prompts: Prompts
    endpoints: dict[str, Endpoint]
    signals: list[Signal]
    suites: list[Suite]
    tasks: list[Task]
    given: list[ImportedSample] | None
    audits: Sequence[tuple[Task, TaskAudit]] = ()
    """Of every task that was selected, kept or not."""
    names: Mapping[tuple[str, str | None], str] = field(default_factory=dict)
    """Of the rows of given samples, by the model that is asked about them and their author."""
    asked: Mapping[str, str] = field(default_factory=dict)
    """The model that stands in for each author of given samples, by the name of their rows."""

    @cached_property
    def models(self) -> list[str]:
        """What the rows are called."""
        if self.given is not None:
            return list(self._given_draws)
        return list(self.asked) or [choice.name for choice in self.study.models]

    @property
    def size(self) -> int:
        generated = len(self.tasks) * len(self.study.temperatures) * self.study.samples
        return len(self.study.models) * (generated if self.given is None else len(self.given))

    def draws(self, model: str) -> Iterator[PlannedSample]:
        if self.given is None:
            return draws_to_generate(self.study, model, self.tasks)
        return iter(self._given_draws[model])

    @cached_property
    def _given_draws(self) -> dict[str, list[PlannedSample]]:
        draws = defaultdict(list)
        for choice in self.study.models:
            for draw in draws_given(choice.name, self.given or (), self.names):
                draws[draw.model].append(draw)
        return dict(draws)

    def speaker_of(self, model: str) -> str:
        """Who is called on behalf of these rows: an author of given samples may be anyone."""
        return self.asked.get(model, model)

    def judge_of(self, model: str) -> str:
        return self.study.judge.name if self.study.judge else self.speaker_of(model)

    def signals_of(self, model: str, *, cohort: bool) -> list[Signal]:
        """The signals to measure on each of the model's samples, or on each cohort of them."""
        return [
            signal
            for signal in self.signals
            if ("cohort" in signal.needs) == cohort and not self._obstacle(model, signal)
        ]

    def unavailable(self) -> list[dict[str, str]]:
        return [
            {"model": model, "signal": signal.name, "reason": reason}
            for model in self.models
            for signal in self.signals
            if (reason := self._obstacle(model, signal))
        ]

    def _obstacle(self, model: str, signal: Signal) -> str | None:
        if "tokens" in signal.needs and (self.given is not None or self.speaker_of(model) != model):
            return "samples made elsewhere come without log-probabilities"
        if "tokens" in signal.needs and not self.endpoints[model].asks_logprobs:
            return f"{model} gives no log-probabilities"
        judge = self.endpoints[self.judge_of(model)]
        if "judge_logprobs" in signal.needs and not judge.abilities.logprobs:
            return f"{judge.name} gives no log-probabilities"
        return None


def make_plan(study: Study, out: Path | str | None = None) -> Plan:
    """To go on with the run in `out`, if there is one."""
    facts = stored_facts(out) if out else {}
    if out and facts:
        study = at_its_servers(continued(study, out), out)
    signals = [s for s in resolve_signals(study.signals) if "labels" not in s.needs]
    endpoints = endpoints_of(study, facts)
    prompts = Prompts.of_run(topic(facts, "prompt/"), study.prompts)
    suites = load_suites(study.suites)
    tasks = select_tasks(suites, study.tasks)
    plan = Plan(study, prompts, endpoints, signals, suites, tasks, None)
    if study.given:
        every_task = [task for suite in suites for task in suite.tasks]
        plan = _only(replace(plan, given=list(read_samples(study.given, every_task))), tasks)
        if not plan.tasks:
            raise InputError(f"{study.given} holds no sample of those tasks.", "Widen --tasks.")
        if not facts.get("authors_pooled"):
            models = [choice.name for choice in study.models]
            names = name_authors(plan.given or (), models, facts.get("authors", {}))
            asked = {name: model for (model, _), name in names.items()}
            plan = replace(plan, names=names, asked=asked)
    _warn_of_what_cannot_be_had(plan)
    return plan


def endpoints_of(study: Study, facts: dict[str, Any]) -> dict[str, Endpoint]:
    """With what the run has learnt of each model, where it is still at the same server."""
    endpoints = open_endpoints(study.all_models, study.limits)
    for name, endpoint in endpoints.items():
        if facts.get(f"model/{name}") == {"address": endpoint.model.address}:
            endpoint.learned.update(facts.get(f"abilities/{name}", {}))
    return endpoints


def audited(plan: Plan, executor: Executor, progress: Progress) -> Plan:
    """The plan without the tasks whose labels could not be trusted."""
    audits = list(zip(plan.tasks, audit_tasks(plan.tasks, executor, progress), strict=True))

    def kept(task: Task, audit: TaskAudit) -> bool:
        if audit.sound or not plan.study.keep_unsound:
            return audit.sound
        # No flag pays for a new sample that cannot be verified at all.
        return plan.given is not None or executor.prepare(task) is None

    tasks = [task for task, audit in audits if kept(task, audit)]
    left_out = [audit for task, audit in audits if not kept(task, audit)]
    if left_out:
        first = f"{left_out[0].task_id}: {left_out[0].problems[0]}"
        advice = "`falsetrust audit` gives every reason."
        unsound = sum(not isinstance(audit, UnverifiableAudit) for audit in left_out)
        fault = "failed the audit" if unsound else "cannot be verified here"
        if 0 < unsound < len(left_out):
            fault += " or cannot be verified here"
        if unsound and not plan.study.keep_unsound:
            advice += " --keep-unsound keeps such tasks in."
        if not tasks:
            raise InputError(f"No task passed the audit. {first}", advice)
        number = counted(len(left_out), "task")
        log.warning("Left out %s that %s, such as %s\n%s", number, fault, first, advice)
    return replace(_only(plan, tasks), audits=audits)


def _only(plan: Plan, tasks: list[Task]) -> Plan:
    if plan.given is None:
        return replace(plan, tasks=tasks)
    wanted = {(task.suite, task.id) for task in tasks}
    given = [sample for sample in plan.given if (sample.task.suite, sample.task.id) in wanted]
    used = {(sample.task.suite, sample.task.id): sample.task for sample in given}
    return replace(plan, tasks=list(used.values()), given=given)


def load_suites(specs: Sequence[str]) -> list[Suite]:
    suites: dict[str, Suite] = {}
    for suite in map(load_suite, specs):
        if suites.setdefault(suite.name, suite).source != suite.source:
            raise InputError(
                f"{suites[suite.name].source} and {suite.source} are both named {suite.name}.",
                "Rename one folder, or give each a run of its own.",
            )
    return list(suites.values())


def _warn_of_what_cannot_be_had(plan: Plan) -> None:
    for gap in plan.unavailable():
        log.warning("%(signal)s will be missing for %(model)s: %(reason)s.", gap)
    for model in plan.models:
        if plan.given is None and not plan.endpoints[model].abilities.temperature:
            log.warning(
                "%s refuses or ignores temperature. Its samples are recorded with none, "
                "and several temperatures only draw more of the same.",
                model,
            )
