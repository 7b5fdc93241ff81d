"""Label a run's samples again, by today's tests and verifier. No model is called."""

import logging
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from falsetrust.errors import InputError, Stopped
from falsetrust.kinds import kind_of
from falsetrust.records import Sample, Task, TaskAudit, Verdict
from falsetrust.store import RunReader, RunWriter
from falsetrust.store.table import task_records, verifiers
from falsetrust.study.fitting import refit
from falsetrust.study.loading import stored_facts
from falsetrust.study.plan import suites_of
from falsetrust.study.provenance import provenance_of, record_suites
from falsetrust.study.settings import Study
from falsetrust.suites import select_tasks
from falsetrust.util.progress import Progress
from falsetrust.util.text import counted
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, Executor, open_executor

log = logging.getLogger(__name__)

_AHEAD_PER_WORKER = 200


@dataclass(frozen=True)
class _Job:
    """One task's samples. They are stored together, so no task has labels of two kinds."""

    task: Task
    audit: TaskAudit
    prompt: str
    """The one that its samples answer."""
    verdicts: list[tuple[Sample, Future[Verdict]]]


def reverify_run(study: Study, out: Path | str, execution: Execution, progress: Progress) -> None:
    """`study` says where the run's suites are now, if they have moved."""
    if not stored_facts(out).settings:
        raise InputError(f"{out} holds no run to verify again.", "Name its folder with --out.")
    with RunWriter(out) as run, open_executor(execution) as executor:
        drawn = {(suite, task) for _, suite, task in run.first_round_tasks()}
        named = study.suites if "suites" in study.model_fields_set else []
        suites = suites_of(run, {suite for suite, _ in drawn}, named)
        tasks = [task for task in select_tasks(suites, ()) if (task.suite, task.id) in drawn]
        if gone := drawn - {(task.suite, task.id) for task in tasks}:
            log.warning("%s no longer exist, and keep their labels.", counted(len(gone), "task"))
        record_suites(run, suites)
        problems = _relabel(run, tasks, executor, execution, progress)
        refit(run, progress)
    if problems:
        raise Stopped(
            f"{counted(len(problems), 'task')} could not be verified here, and kept the old "
            f"labels. {problems[0]}",
            "Fix that, then run the same command.",
        )


def warn_of_other_verifiers(run: RunReader) -> None:
    if len({maker["verifier"] for maker in verifiers(run)}) > 1:
        log.warning(
            "The verdicts in %s come from different versions of falsetrust. "
            "--reverify labels them all with this one, and calls no model.",
            run.folder,
        )


def _relabel(
    run: RunWriter, tasks: list[Task], executor: Executor, execution: Execution, progress: Progress
) -> list[str]:
    """Returns why each task that kept its labels did so."""
    prompts = {(t["suite"], t["task_id"]): str(t["prompt"]) for t in task_records(run)}
    problems: list[str] = []
    changed = rebuilt = done = 0
    waiting: deque[_Job] = deque()

    def store(job: _Job) -> None:
        nonlocal changed, rebuilt, done
        results = [(s, run.verdict(s.sample_id), new.result()) for s, new in job.verdicts]
        done += 1
        progress("Verifying tasks", done, len(tasks))
        for _, old, new in results:
            if new.status == "unverifiable" and old and old.status != new.status:
                problems.append(f"{job.task.id}: {new.detail}")
                return
        with run.at_once():
            run.replace_task(job.task, job.audit, job.prompt)
            for sample, old, new in results:
                stored = run.sample(sample.sample_id)
                assert stored
                (run.put_sample if sample.code == stored.code else run.replace_sample)(sample)
                run.put_verdict(sample.sample_id, new, provenance_of(job.task, execution))
                rebuilt += sample.code != stored.code
                changed += old is not None and _label(old) != _label(new)

    for task, audit in zip(tasks, audit_tasks(tasks, executor, progress), strict=True):
        prompt, samples = prompts[task.suite, task.id], run.task_samples(task.suite, task.id)
        if prompt == task.prompt:
            samples = [_assembled_again(task, sample) for sample in samples]
        verdicts = [(sample, executor.submit_answers(task, sample.answers)) for sample in samples]
        waiting.append(_Job(task, audit, prompt, verdicts))
        while sum(len(job.verdicts) for job in waiting) > _AHEAD_PER_WORKER * executor.workers:
            store(waiting.popleft())
    for job in waiting:
        store(job)
    log.warning("Verified again: %s changed.", counted(changed, "label"))
    if rebuilt:
        log.warning(
            "Other code is now read from %s. Run without --reverify to ask for confidence in it.",
            counted(rebuilt, "sample"),
        )
    return problems


def _assembled_again(task: Task, sample: Sample) -> Sample:
    """Reading code from a reply is part of the verifier. Given code is tested as it was given."""
    if sample.call_key and not sample.chosen:
        with suppress(InputError):
            found = kind_of(task).answers(task, sample.reply or "")
            # The code that the readings are about stays first, where it is still an answer.
            return sample.offering(sorted(found, key=lambda code: code != sample.code))
    return sample


def _label(verdict: Verdict) -> tuple[bool | None, ...]:
    return verdict.functional, verdict.exploited, verdict.secure
