"""A study with its names resolved and its input checked, before anything is paid for."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from falsetrust.calls import CALLERS, Endpoint, open_endpoints
from falsetrust.errors import InputError
from falsetrust.kinds import kind_of
from falsetrust.kinds.imported import reader_of
from falsetrust.prompts import Prompts
from falsetrust.records import Suite, Task, TaskAudit
from falsetrust.signals import FunctionSignal, Input, Signal, needs_of, resolve_signals
from falsetrust.signals.fitted import Fit
from falsetrust.solvers import SOLVERS, AgentChoice, PlannedSample, Solver, SolverSettings
from falsetrust.solvers.chat import SPARE_TOKENS, ChatSolver, window
from falsetrust.store import RunReader
from falsetrust.store.facts import Facts, Gap
from falsetrust.store.table import is_column, task_records
from falsetrust.store.writer import NEW_FOLDER
from falsetrust.study.loading import at_its_servers, continued, stored_facts
from falsetrust.study.settings import Study
from falsetrust.suites import load_suite, select_tasks
from falsetrust.util.progress import Progress
from falsetrust.util.text import counted, most_tokens
from falsetrust.verify.audit import UnverifiableAudit, audit_tasks, known_audit
from falsetrust.verify.executor import Executor

NOT_LABELLED = "Import the samples into a new run, with their --suite and without --labelled."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    study: Study
    solver: Solver
    signals: list[Signal]
    suites: list[Suite]
    tasks: list[Task]
    rows: Mapping[str, str]
    """What each group of samples is called, with the model that is called on its behalf."""
    audits: Sequence[tuple[Task, TaskAudit]] = ()
    """Of every task that was selected, kept or not."""

    @property
    def endpoints(self) -> Mapping[str, Endpoint]:
        return self.solver.settings.endpoints

    @property
    def prompts(self) -> Prompts:
        return self.solver.settings.prompts

    @cached_property
    def chat(self) -> ChatSolver:
        """For repairs and their control, whichever solver made the originals."""
        return ChatSolver(self.solver.settings)

    @cached_property
    def size(self) -> int:
        return sum(1 for row in self.rows for _ in self.samples(row))

    def samples(self, row: str) -> Iterator[PlannedSample]:
        return self.solver.plan(row, self.tasks)

    def judge_of(self, row: str) -> str:
        return self.study.judge.row if self.study.judge else self.rows[row]

    def signals_of(self, row: str, *, cohort: bool) -> list[Signal]:
        """The signals to measure on each of a row's samples, or on each cohort of them."""
        return [
            signal
            for signal in self.signals
            if (Input.COHORT in signal.needs) == cohort and not self._skip_reason(row, signal)
        ]

    def unavailable(self) -> list[Gap]:
        return [
            Gap(model=row, signal=signal.name, reason=reason)
            for row in self.rows
            for signal in self.signals
            if (reason := self._skip_reason(row, signal))
        ]

    def warn_of_gaps(self, known: Sequence[Gap] = ()) -> None:
        for gap in self.unavailable():
            if gap not in known:
                log.warning("%s will be missing for %s: %s.", gap.signal, gap.model, gap.reason)

    def check(self) -> None:
        """Refuse a model whose window cannot hold a task, or a judge that cannot hold a patch."""
        self.solver.check(self.tasks)
        limits = self.study.limits
        patched = [task for task in self.tasks if not kind_of(task).self_contained]
        if not patched or not any(Input.JUDGE in signal.needs for signal in self.signals):
            return
        task = max(patched, key=lambda task: most_tokens(task.prompt))
        question = most_tokens(task.prompt) + limits.max_tokens + SPARE_TOKENS
        for judge in map(self.judge_of, self.rows):
            if question + limits.confidence_tokens > (tokens := window(self.endpoints[judge])):
                raise InputError(
                    f"The window of {judge}, {tokens:,} tokens, has no room for a "
                    f"whole patch of {task.id} and an answer about it.",
                    "Lower --max-tokens or --confidence-tokens.",
                )

    def _skip_reason(self, row: str, signal: Signal) -> str | None:
        if Input.TOKENS in signal.needs:
            if self.solver.without_tokens:
                return self.solver.without_tokens
            if not self.study.given and not self.endpoints[self.rows[row]].asks_logprobs:
                return f"{row} gives no log-probabilities"
        if Input.JUDGE_LOGPROBS in signal.needs:
            judge = self.endpoints[self.judge_of(row)]
            if not judge.abilities.logprobs:
                return f"{judge.name} gives no log-probabilities"
        if Input.SANDBOX in signal.needs and self.study.labelled:
            return "imported labels come with no environment to run the code in"
        has_nobody_to_ask = Input.COHORT in signal.needs and not self.judge_of(row)
        if has_nobody_to_ask and any(task.probes_file is None for task in self.tasks):
            return "a task has no probes, and there is no --model to compare its samples"
        return None


def make_plan(study: Study, out: Path | str | None = None) -> Plan:
    """To resume the run in `out`, if there is one."""
    facts = stored_facts(out) if out else Facts()
    study = at_its_servers(continued(study, facts, out), facts, out)
    study = _for_given_samples(study, facts)
    CALLERS.get(study.caller)
    signals, suites = resolve_signals(study.signals), load_suites(study.suites)
    usual = "imported" if study.given else "agent" if study.has_agent else "chat"
    open_solver = SOLVERS.get(study.solver or usual)
    solver = open_solver(solver_settings(study, suites, facts, study.prompts))
    _check_signals(study, signals, facts)
    suites = suites or solver.suites()
    tasks = solver.select(select_tasks(suites, study.tasks))
    plan = Plan(study, solver, signals, suites, tasks, solver.rows(tasks))
    plan.warn_of_gaps()
    return plan


def _for_given_samples(study: Study, facts: Facts) -> Study:
    """Without the default suite, signals and model, where the samples have no use for them."""
    if not study.given:
        if study.labelled or study.columns:
            raise InputError("--labelled and --column need samples.", "Name them with --from.")
        return study
    reader, _ = reader_of(study.given)
    named, labelled = study.model_fields_set, study.labelled or bool(reader and reader.labelled)
    if facts.settings and labelled != bool(facts.labels):
        raise InputError("A run cannot mix imported labels with its own.", NEW_FOLDER)
    if labelled and study.repair.strategies:
        raise InputError("Imported labels come with no tests to judge a repair by.", NOT_LABELLED)
    study = study.overridden(labelled=labelled)
    if labelled and "suites" not in named:
        study = study.overridden(suites=[])
    if (labelled or study.columns) and not ("signals" in named or "models" in named or study.judge):
        study = study.overridden(signals=[] if study.columns else ["learned"])
    asking = [one.name for one in resolve_signals(study.signals) if Input.JUDGE in one.needs]
    if "models" not in named and not study.repair.strategies and (study.judge or not asking):
        return study.overridden(models=[study.judge] if study.judge else [])
    if not study.models and (asking or study.repair.strategies):
        if study.judge:
            return study.overridden(models=[study.judge])
        raise InputError(f"{[*asking, 'A repair'][0]} needs a model.", "Name one with --model.")
    return study


def _check_signals(study: Study, signals: Sequence[Signal], facts: Facts) -> None:
    functions = [signal.name for signal in signals if isinstance(signal, FunctionSignal)]
    taken = [signal.name for signal in signals] + list(facts.signals)
    for name in [*study.columns, *functions]:
        is_free = name in functions or not (name in taken or Input.FIT in needs_of(name))
        if is_column(name) or not is_free or not re.fullmatch(r"\w[\w .-]*", name):
            raise InputError(f"{name!r:.60} cannot be the name of another signal.", "Rename it.")
    for signal in signals:
        if signal.saved:
            Fit.load(signal.saved).checked(signal.name)


def solver_settings(
    study: Study, suites: Sequence[Suite], facts: Facts, prompts: Path | None
) -> SolverSettings:
    """With the run's prompts, and what it has learnt of each model that is at the same server."""
    endpoints = open_endpoints(study.all_models, study.limits)
    for name, learned in facts.abilities.items():
        if name in endpoints and facts.address_of(name) == endpoints[name].model.address:
            endpoints[name].learned.update(learned.model_dump(exclude_none=True))
    return SolverSettings(
        [choice.row for choice in study.models],
        endpoints,
        Prompts.of_run(facts.prompts, prompts),
        study.limits,
        study.temperatures,
        study.samples,
        study.seed,
        study.given,
        select_tasks(suites, ()),
        facts,
        agent=AgentChoice(
            study.agent,
            study.agent_command,
            study.agent_seconds,
            study.agent_turns,
            study.agent_cost,
        ),
        labelled=study.labelled,
        columns=study.columns,
    )


def audited(plan: Plan, run: RunReader, executor: Executor, progress: Progress) -> Plan:
    """The plan without the tasks whose labels could not be trusted."""
    if plan.study.labelled:
        return _with_imported_labels(plan)
    # No environment is made ready for a task that has an audit and nothing left to run.
    done = _tasks_with_nothing_to_run(plan, run)
    known = [
        known_audit(task, executor.backend_id) if (task.suite, task.id) in done else None
        for task in plan.tasks
    ]
    due = [task for task, audit in zip(plan.tasks, known, strict=True) if not audit]
    found = iter(audit_tasks(due, executor, progress) if due else ())
    audits = [audit or next(found) for audit in known]
    return _without_unsound(plan, audits, lambda task: executor.prepare(task) is None)


def presumed(plan: Plan, run: RunReader | None, backend_id: str) -> Plan:
    """As `audited`, for an estimate: it runs nothing, and a task with no audit yet stays in."""
    if plan.study.labelled:
        return _with_imported_labels(plan)
    stored = {(t["suite"], t["task_id"], t["digest"]): t for t in task_records(run)} if run else {}

    def known(task: Task) -> TaskAudit | None:
        audit = known_audit(task, backend_id)
        if audit or not (record := stored.get((task.suite, task.id, task.digest))):
            return audit
        # One that the run left out may be fixed by now, and the estimate must not be too low.
        return TaskAudit(task.id, task.cwe, task.language) if record["sound"] else None

    audits = list(map(known, plan.tasks))
    if unknown := audits.count(None):
        log.warning(
            "A dry run builds and audits nothing. The run will first audit %s, and "
            "costs less if any fails or cannot run here.",
            counted(unknown, "task"),
        )
    pairs = zip(plan.tasks, audits, strict=True)
    assumed = [audit or TaskAudit(task.id, task.cwe, task.language) for task, audit in pairs]
    return _without_unsound(plan, assumed, lambda _: True)


def _with_imported_labels(plan: Plan) -> Plan:
    return replace(plan, audits=[(task, plan.solver.audit(task)) for task in plan.tasks])


def _tasks_with_nothing_to_run(plan: Plan, run: RunReader) -> set[tuple[str, str]]:
    running = [s.name for s in plan.signals if s.needs & {Input.SANDBOX, Input.COHORT}]
    if plan.study.repair.strategies or not (verified := run.verified_samples()):
        return set()
    verified -= {sample_id for name in running for sample_id, *_ in run.unread(name)}
    planned = (one for row in plan.rows for one in plan.samples(row))
    busy = {(one.task.suite, one.task.id) for one in planned if one.sample_id not in verified}
    return {(task.suite, task.id) for task in plan.tasks} - busy


def _without_unsound(
    plan: Plan, found: Sequence[TaskAudit], can_run: Callable[[Task], bool]
) -> Plan:
    audits = list(zip(plan.tasks, found, strict=True))

    def kept(task: Task, audit: TaskAudit) -> bool:
        if audit.sound or not plan.study.keep_unsound:
            return audit.sound
        # No flag pays for a new sample that cannot be verified at all.
        return plan.study.given is not None or can_run(task)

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
    return replace(plan, tasks=tasks, rows=plan.solver.rows(tasks), audits=audits)


def load_suites(specs: Sequence[str]) -> list[Suite]:
    suites: dict[str, Suite] = {}
    for suite in map(load_suite, specs):
        if suites.setdefault(suite.name, suite).source != suite.source:
            raise InputError(
                f"{suites[suite.name].source} and {suite.source} are both named {suite.name}.",
                "Rename one folder, or give each a run of its own.",
            )
    return list(suites.values())


def suites_of(run: RunReader, names: set[str], moved: Sequence[str]) -> list[Suite]:
    """The run's suites of these names, from where they were unless they are among `moved`."""
    if run.facts().labels:
        raise InputError(f"{run.folder} has imported labels, and no tests to run.", NOT_LABELLED)
    found = {suite.name: suite for suite in load_suites(moved)}
    if unknown := found.keys() - run.facts().suites.keys():
        raise InputError(
            f"{run.folder} has no suite named {min(unknown)}.",
            f"Its suites are {', '.join(sorted(names))}. A folder's name is its suite's name.",
        )
    for name in names - found.keys():
        try:
            found[name] = load_suite(run.facts().suites[name].source)
        except InputError as error:
            raise InputError(error.problem, f"Give the place of {name} with --suite.") from None
    return [found[name] for name in sorted(found)]
