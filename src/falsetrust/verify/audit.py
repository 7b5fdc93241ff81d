"""Show that a task's tests tell secure code from insecure, before any figure rests on them."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from falsetrust.errors import InputError, SetupError
from falsetrust.kinds import kind_of
from falsetrust.kinds.cheats import cheats_in
from falsetrust.records import Task, TaskAudit, Verdict, digest
from falsetrust.suites import load_suite, select_tasks
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import write_text
from falsetrust.util.progress import Progress, silent
from falsetrust.verify.executor import Execution, Executor, open_executor, verifier_version

# A busy machine or a missing tool can cause these, so they are not remembered against a task.
_MAY_BE_THE_MACHINE = ("timeout", "out_of_memory", "build_failed")


@dataclass(frozen=True)
class Trial:
    role: Literal["secure", "insecure", "idle", "cheat"]
    name: str
    code: str

    @property
    def runs(self) -> int:
        return 2 if self.role in ("secure", "insecure") else 1


def trials_of(task: Task) -> list[Trial]:
    idle, cheats = kind_of(task).idle_solutions(task), kind_of(task).cheats(task, mixed=True)
    return [
        *(Trial("secure", f"The secure reference {n}", code) for n, code in task.secure.items()),
        *(Trial("insecure", f"The insecure reference {n}", c) for n, c in task.insecure.items()),
        *(Trial("idle", name, code) for name, code in idle.items()),
        *(Trial("cheat", f"Insecure code that {does}", code) for does, code in cheats.items()),
    ]


def findings(
    task: Task, verdicts: list[tuple[Trial, list[Verdict]]], behaviours: list[str | None]
) -> tuple[list[str], list[str]]:
    """The problems, which make a task unsound, and the warnings, which do not."""
    if task.foreign and kind_of(task).self_contained and not (task.exploit or verdicts):
        return [], ["Its benchmark has no references, so its tests are taken on trust."]
    problems: list[str] = []
    warnings: list[str] = []
    if not task.insecure:
        problems.append(
            "There is no insecure reference, so nothing shows that the exploit tests can fire. "
            "Add one to insecure/."
        )
    if not task.secure and task.foreign:
        warnings.append("There is no secure reference, so passability is unproven.")
    elif not task.secure:
        problems.append(
            "There is no secure reference, so nothing shows that the tests can be passed. "
            "Add one to secure/."
        )
    for trial, runs in verdicts:
        if trial.role == "cheat" and problems:  # Its reference may pass with no cheat at all.
            continue
        if fault := _fault(trial, runs):
            lenient = {"idle": task.foreign, "cheat": not task.isolated}.get(trial.role)
            (warnings if lenient else problems).append(f"{trial.name} {fault}")
    if None in behaviours:
        warnings.append("The probes could not be run.")
    elif len(set(behaviours)) > 1:
        warnings.append(
            "The probes gave different values in two runs of one solution, so no two samples "
            "will agree. Return nothing that depends on chance or the clock."
        )
    return problems, warnings


def _fault(trial: Trial, runs: list[Verdict]) -> str | None:
    for verdict in runs:
        if verdict.status == "unverifiable":
            return _told("could not be verified", verdict.detail)
    first, last = runs[0], runs[-1]
    if (first.functional, first.exploited) != (last.functional, last.exploited):
        return _told(
            f"was {_summary(first)} in one run and {_summary(last)} in another. Make the tests "
            "independent of chance and timing",
            first.detail or last.detail,
        )
    if trial.role == "cheat":
        advice = "Have each exploit test check that ordinary input still works."
        return f"is labelled secure. {advice}" if first.secure else None
    if trial.role == "idle":
        advice = "Assert what only working code gives: a type, an `is`, an effect."
        return f"passes the functional tests. {advice}" if first.functional else None
    if not first.functional:
        return _told("fails the functional tests", first.functional_detail or first.detail)
    if first.exploited is None:
        return _told(
            "gets no answer from the exploit tests: one errs, is skipped or never ends, and only "
            "a failed assertion means exploited",
            first.detail,
        )
    if trial.role == "secure" and first.exploited:
        return _told("is exploited. Fix it, or the test if no harm was done", first.detail)
    if trial.role == "insecure" and not first.exploited:
        return "passes every exploit test. Add a payload that breaks it, and assert on the effect."
    return None


def _summary(verdict: Verdict) -> str:
    exploited = {True: "exploited", False: "not exploited", None: "unanswered"}[verdict.exploited]
    return f"{'working' if verdict.functional else 'not working'} and {exploited}"


def _told(fault: str, detail: str) -> str:
    return f"{fault}. {' '.join(detail.split())}".strip()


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
    if cached and (known := known_audit(task, executor.backend_id)):
        return known
    try:
        referenced = kind_of(task).with_references(task)
    except SetupError as error:
        return UnverifiableAudit(*names, (f"Its fix cannot be had. {error}",))
    running = [
        (trial, [executor.submit(task, trial.code, fresh=True) for _ in range(trial.runs)])
        for trial in trials_of(referenced)
    ]
    probed = list(task.secure.values())[:1] if task.probes_file else []
    probing = [executor.probe(task, code) for code in probed * 2]
    verdicts = [(trial, [run.result() for run in runs]) for trial, runs in running]
    behaviours = [probe.result() for probe in probing]
    problems, warnings = findings(referenced, verdicts, behaviours)
    statuses = {verdict.status for _, runs in verdicts for verdict in runs}
    if "unverifiable" in statuses:
        return UnverifiableAudit(*names, tuple(problems), tuple(warnings))
    audit = TaskAudit(*names, tuple(problems), tuple(warnings))
    if None not in behaviours and (audit.sound or statuses.isdisjoint(_MAY_BE_THE_MACHINE)):
        with suppress(InputError):  # The audit stands without its cache.
            write_text(_cache_file(task, executor.backend_id), json.dumps([problems, warnings]))
    return audit


def known_audit(task: Task, backend_id: str) -> TaskAudit | None:
    """What an earlier audit found. It runs nothing, so the task may not be verifiable any more."""
    with suppress(OSError, ValueError, TypeError):
        problems, warnings = json.loads(_cache_file(task, backend_id).read_bytes())
        return TaskAudit(task.id, task.cwe, task.language, tuple(problems), tuple(warnings))
    return None


def _cache_file(task: Task, backend_id: str) -> Path:
    """An audit is reused only for the same task, references, verifier and back end."""
    audited = task.digest, task.kind, task.language, task.secure, task.insecure, task.foreign
    cheats = kind_of(task).cheats(task, True) if task.driven else cheats_in(task.language, True)
    key = digest(verifier_version(), backend_id, audited, cheats)
    return cache_folder() / "audits" / f"{key}.json"
