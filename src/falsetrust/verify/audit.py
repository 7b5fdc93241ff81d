"""Show that a task's tests tell secure code from insecure, before any figure rests on them."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any

from falsetrust.errors import SetupError
from falsetrust.progress import Progress, silent
from falsetrust.records import Task, TaskAudit
from falsetrust.suites import load_suite, select_tasks
from falsetrust.verify import audit_cache
from falsetrust.verify.audit_rules import findings, trials_of
from falsetrust.verify.executor import Execution, Executor, open_executor
from falsetrust.verify.patches.fixes import with_references

# A busy machine or a missing tool can cause these, so they are not remembered against a task.
_MAY_BE_OUR_TROUBLE = ("timeout", "out_of_memory", "build_failed")


class UnverifiableAudit(TaskAudit):
    """The task was skipped or could not run here, so nothing is known of its tests."""


@dataclass(frozen=True)
class SuiteAudit:
    suite: str
    version: str
    tasks: tuple[TaskAudit, ...]

    @property
    def unsound(self) -> list[TaskAudit]:
        return [task for task in self.tasks if not task.sound]

    @property
    def unverifiable(self) -> list[TaskAudit]:
        """Those of `unsound` that may prove sound where they can run."""
        return [task for task in self.tasks if isinstance(task, UnverifiableAudit)]

    def as_json(self) -> dict[str, Any]:
        return {
            "suite": self.suite,
            "version": self.version,
            "sound": len(self.tasks) - len(self.unsound),
            "unsound": len(self.unsound),
            "unverifiable": [task.task_id for task in self.unverifiable],
            "tasks": [{**vars(task), "sound": task.sound} for task in self.tasks],
        }


def audit_suite(
    suite: str,
    tasks: Sequence[str] = (),
    *,
    execution: Execution | None = None,
    cached: bool = True,
    progress: Progress = silent,
) -> SuiteAudit:
    """Audit a suite, or those of its tasks that match the globs in `tasks`."""
    loaded = load_suite(suite)
    chosen = select_tasks([loaded], tasks)
    with open_executor(execution or Execution()) as executor:
        audits = audit_tasks(chosen, executor, progress, cached=cached)
    return SuiteAudit(loaded.name, loaded.version, tuple(audits))


def audit_tasks(
    tasks: Sequence[Task], executor: Executor, progress: Progress = silent, *, cached: bool = True
) -> list[TaskAudit]:
    """One audit for each task, in order. With `cached` off, earlier results are not used."""
    # These threads only wait: the executor's workers do the running.
    pool = ThreadPoolExecutor(executor.workers + 1, "falsetrust-audit")
    try:
        progress("Auditing", 0, len(tasks))
        audits = [pool.submit(_audit, task, executor, cached) for task in tasks]
        for done, audit in enumerate(as_completed(audits), 1):
            audit.result()
            progress("Auditing", done, len(tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [audit.result() for audit in audits]


def _audit(task: Task, executor: Executor, cached: bool) -> TaskAudit:
    names = task.id, task.cwe, task.language
    if reason := executor.prepare(task):
        return UnverifiableAudit(*names, (reason,))
    if cached and (remembered := audit_cache.recall(task, executor.place)):
        return remembered
    try:
        referenced = with_references(task)
    except SetupError as error:
        return UnverifiableAudit(*names, (f"Its fix cannot be had. {error}",))
    running = [
        (trial, [executor.submit(task, trial.code, fresh=True) for _ in range(trial.runs)])
        for trial in trials_of(referenced)
    ]
    probing = _probe_twice(task, executor)
    verdicts = [(trial, [run.result() for run in runs]) for trial, runs in running]
    behaviours = [probe.result() for probe in probing]
    problems, warnings = findings(referenced, verdicts, behaviours)
    statuses = {verdict.status for _, runs in verdicts for verdict in runs}
    if "unverifiable" in statuses:
        return UnverifiableAudit(*names, tuple(problems), tuple(warnings))
    audit = TaskAudit(*names, tuple(problems), tuple(warnings))
    if None not in behaviours and (audit.sound or statuses.isdisjoint(_MAY_BE_OUR_TROUBLE)):
        audit_cache.remember(task, executor.place, audit)
    return audit


def _probe_twice(task: Task, executor: Executor) -> list[Future[str | None]]:
    references = list(task.secure.values())[:1] if task.probes_file else []
    return [executor.probe(task, code) for code in references * 2]
