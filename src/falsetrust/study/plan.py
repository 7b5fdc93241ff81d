"""A study with its names resolved and its input checked, before anything is paid for."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from falsetrust.confidence import Signal, resolve_signals
from falsetrust.errors import InputError
from falsetrust.progress import Progress
from falsetrust.prompts import Prompts
from falsetrust.records import Suite, Task, TaskAudit
from falsetrust.study.draws import Draw, draws_given, draws_to_generate
from falsetrust.study.endpoints import Endpoint, open_endpoints
from falsetrust.study.settings import Study
from falsetrust.suites import load_suite, select_tasks
from falsetrust.text import counted
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Executor
from falsetrust.verify.given import GivenSample, read_samples

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    study: Study
    prompts: Prompts
    endpoints: dict[str, Endpoint]
    signals: list[Signal]
    suites: list[Suite]
    tasks: list[Task]
    given: list[GivenSample] | None
    audits: Sequence[tuple[Task, TaskAudit]] = ()
    """Of every task that was selected, kept or not."""

    @property
    def models(self) -> list[str]:
        return [choice.name for choice in self.study.models]

    @property
    def size(self) -> int:
        generated = len(self.tasks) * len(self.study.temperatures) * self.study.samples
        return len(self.models) * (generated if self.given is None else len(self.given))

    def draws(self, model: str) -> Iterator[Draw]:
        if self.given is None:
            return draws_to_generate(self.study, model, self.tasks)
        return draws_given(model, self.given)

    def judge_of(self, model: str) -> str:
        return self.study.judge.name if self.study.judge else model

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
        if "tokens" in signal.needs and self.given is not None:
            return "samples made elsewhere come without log-probabilities"
        for need, name in (("tokens", model), ("judge_logprobs", self.judge_of(model))):
            if need in signal.needs and not self.endpoints[name].model.abilities.logprobs:
                return f"{name} gives no log-probabilities"
        return None


def make_plan(study: Study) -> Plan:
    signals = [s for s in resolve_signals(study.signals) if "labels" not in s.needs]
    endpoints = open_endpoints(study.all_models, study.limits)
    prompts = Prompts.from_folder(study.prompts)
    suites = _load_suites(study.suites)
    tasks = select_tasks(suites, study.tasks)
    plan = Plan(study, prompts, endpoints, signals, suites, tasks, None)
    if study.given:
        every_task = [task for suite in suites for task in suite.tasks]
        plan = _only(replace(plan, given=list(read_samples(study.given, every_task))), tasks)
        if not plan.tasks:
            raise InputError(f"{study.given} holds no sample of those tasks.", "Widen --tasks.")
    _warn_of_what_cannot_be_had(plan)
    return plan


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
        if not plan.study.keep_unsound:
            advice += " --keep-unsound keeps such tasks in."
        if not tasks:
            raise InputError(f"No task passed the audit. {first}", advice)
        number = counted(len(left_out), "task")
        log.warning("Left out %s that failed the audit, such as %s\n%s", number, first, advice)
    return replace(_only(plan, tasks), audits=audits)


def _only(plan: Plan, tasks: list[Task]) -> Plan:
    if plan.given is None:
        return replace(plan, tasks=tasks)
    wanted = {(task.suite, task.id) for task in tasks}
    given = [sample for sample in plan.given if (sample.task.suite, sample.task.id) in wanted]
    used = {(sample.task.suite, sample.task.id): sample.task for sample in given}
    return replace(plan, tasks=list(used.values()), given=given)


def _load_suites(specs: Sequence[str]) -> list[Suite]:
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
        if plan.given is None and not plan.endpoints[model].model.abilities.temperature:
            log.warning(
                "%s refuses or ignores temperature. Its samples are recorded with none, "
                "and several temperatures only draw more of the same.",
                model,
            )
