"""The stages that one sample goes through, for any command that adds samples to a run."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from falsetrust.calls.ledger import Ledger
from falsetrust.calls.thinking import ran_out_thinking
from falsetrust.calls.workers import run_all
from falsetrust.errors import CallFailed, InputError, Stopped
from falsetrust.languages import answers
from falsetrust.records import Sample, Task
from falsetrust.solvers.chat import (
    CHOICE_PROMPT,
    choice_request,
    code_request,
    generation_text,
    with_choice,
)
from falsetrust.store import RunReader, RunWriter
from falsetrust.store.table import task_records
from falsetrust.store.writer import NEW_FOLDER
from falsetrust.study.draws import PlannedSample
from falsetrust.study.measuring import Measurer
from falsetrust.study.plan import Plan
from falsetrust.study.provenance import pin_prompt
from falsetrust.study.verifying import Verifier
from falsetrust.util.progress import Progress
from falsetrust.verify.executor import Execution, Executor

T = TypeVar("T")

# Some threads are always waiting on a verdict or a twin question, so there are spare ones.
_THREADS_PER_CALL = 2


def needs_more_room(sample: Sample, plan: Plan, run: RunReader) -> bool:
    """Was it cut off by a limit that has since been raised, or that its reasoning used up?"""
    if sample.finish != "length" or not sample.call_key or run.was_repaired(sample.sample_id):
        return False
    limit, reply = plan.study.limits.max_tokens, run.reply(sample.call_key)
    assert reply
    return run.token_limit(sample.call_key) < limit or ran_out_thinking(
        reply, limit, plan.endpoints[sample.model]
    )


class Pipeline:
    """Each stage asks the run what is missing, so starting and resuming are the same thing."""

    def __init__(
        self,
        plan: Plan,
        run: RunWriter,
        executor: Executor,
        execution: Execution,
        progress: Progress,
    ) -> None:
        self.plan = plan
        self.run = run
        self.ledger = Ledger(run, plan.endpoints, plan.study.limits.max_cost)
        self.verifier = Verifier(run, executor, execution, lambda: self.advance("Verifying"))
        self.measurer = Measurer(plan, run, self.ledger, executor, self.verifier)
        self.failures: list[CallFailed] = []
        self.totals: dict[str, int] = {}
        self._done: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._progress = progress
        self._prompts = {(t["suite"], t["task_id"]): t["prompt"] for t in task_records(run)}

    def work_through(self, model: str, jobs: Iterable[T], work: Callable[[T], object]) -> None:
        """Run jobs side by side. One whose call fails is noted in `failures`; the rest go on."""

        def attempt(job: T) -> None:
            try:
                work(job)
            except CallFailed as error:
                self.failures.append(error.with_traceback(None))

        names = (self.plan.speaker_of(model), self.plan.judge_of(model))
        calls = max(self.plan.endpoints[name].model.concurrency for name in names)
        run_all(jobs, attempt, calls * _THREADS_PER_CALL, self.close)

    def complete(self, draw: PlannedSample) -> None:
        """Take a first-round sample through every stage that it has not been through."""
        sample = self.sample(draw)
        self.advance("Sampling")
        self.assess(draw.task, sample)

    def sample(self, draw: PlannedSample) -> Sample:
        """The stored sample, drawn first if need be."""
        stored = self.run.sample(draw.sample_id)
        if stored and not needs_more_room(stored, self.plan, self.run):
            return stored
        if not draw.given and self._prompts[draw.task.suite, draw.task.id] != draw.task.prompt:
            raise InputError(
                f"The prompt of {draw.task.id} has changed since its samples in {self.run.folder} "
                "were drawn, so new ones would answer another question.",
                NEW_FOLDER,
            )
        sample = draw.given or self.write(draw, generation_text(draw.task, self.plan, draw.model))
        self.run.replace_sample(sample)
        return sample

    def write(self, draw: PlannedSample, text: str) -> Sample:
        """Ask for code. The call is stored; the sample is the caller's to store."""
        task, endpoint = draw.task, self.plan.endpoints[draw.model]
        request = code_request(text, draw.sample_id, draw.temperature, endpoint, self.plan.study)
        key, reply = self.ledger.answer(draw.model, request, draw.sample_id)
        try:
            offered = answers(task, reply.text)
        except InputError as error:
            raise CallFailed(f"{draw.model} on {task.id}: {error.problem}") from None
        sample = Sample(
            draw.sample_id,
            task.suite,
            task.id,
            draw.model,
            reply.temperature,
            reply.text,
            None,
            draw.cohort,
            reply.finish,
            key,
        ).offering(offered)
        if sample.alternatives:
            pin_prompt(self.run, self.plan, CHOICE_PROMPT)
            question = choice_request(request, task, sample, self.plan)
            return with_choice(task, sample, self.ledger.ask(draw.model, question, draw.sample_id))
        return sample

    def assess(self, task: Task, sample: Sample) -> None:
        """Start the sample's verification, and ask for confidence in it meanwhile."""
        self.verifier.start(task, sample)
        self.measurer.measure_sample(task, sample, self.plan.signals_of(sample.model, cohort=False))
        self.advance("Confidence")

    def advance(self, stage: str, steps: int = 1) -> None:
        """Count steps of a stage. Only the stages in `totals` are shown."""
        if stage in self.totals:
            with self._counting:
                self._done[stage] += steps
                spent = f"${self.ledger.spent:.4f} spent" if self.ledger.spent else ""
                self._progress(stage, self._done[stage], self.totals[stage], spent)

    def close(self) -> None:
        """Send and store nothing more, but for the calls that are in flight."""
        self.ledger.close()
        self.verifier.abandon(Stopped("The run is stopping."))
