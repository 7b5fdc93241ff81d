"""The stages that one sample goes through, for any command that adds samples to a run."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from falsetrust.errors import CallFailed, Stopped
from falsetrust.progress import Progress
from falsetrust.records import Sample, Task
from falsetrust.store import RunWriter
from falsetrust.study.crew import work_through
from falsetrust.study.draws import Draw
from falsetrust.study.generation import code_request, generation_text
from falsetrust.study.ledger import Ledger, call_key
from falsetrust.study.measuring import Measurer
from falsetrust.study.plan import Plan
from falsetrust.study.verifying import Verifier
from falsetrust.verify.assembly import assemble
from falsetrust.verify.executor import Executor

T = TypeVar("T")

# Some threads are always waiting on a verdict or a twin question, so there are spare ones.
_THREADS_PER_CALL = 2


class Pipeline:
    """Each stage asks the run what is missing, so starting and resuming are the same thing."""

    def __init__(self, plan: Plan, run: RunWriter, executor: Executor, progress: Progress) -> None:
        self.plan = plan
        self.run = run
        self.ledger = Ledger(run, plan.endpoints, plan.study.limits.max_cost)
        self.verifier = Verifier(run, executor, lambda: self.advance("Verifying"))
        self.measurer = Measurer(
            plan.study, plan.prompts, run, self.ledger, executor, self.verifier
        )
        self.failures: list[CallFailed] = []
        self.totals: dict[str, int] = {}
        self._done: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._progress = progress

    def work_through(self, model: str, jobs: Iterable[T], work: Callable[[T], object]) -> None:
        """Run jobs side by side. One whose call fails is noted in `failures`; the rest go on."""

        def attempt(job: T) -> None:
            try:
                work(job)
            except CallFailed as error:
                self.failures.append(error.with_traceback(None))

        names = (model, self.plan.judge_of(model))
        calls = max(self.plan.endpoints[name].model.concurrency for name in names)
        work_through(jobs, attempt, calls * _THREADS_PER_CALL, self.close)

    def complete(self, draw: Draw) -> None:
        """Take a first-round sample through every stage that it has not been through."""
        sample = self.run.sample(draw.sample_id)
        if sample is None:
            sample = draw.given or self.write(
                draw, generation_text(draw.task, self.plan, draw.model)
            )
            self.run.put_sample(sample)
        self.advance("Sampling")
        self.assess(draw.task, sample)

    def write(self, draw: Draw, text: str) -> Sample:
        """Ask for code. The call is stored; the sample is the caller's to store."""
        model = self.plan.endpoints[draw.model].model
        request = code_request(text, draw.sample_id, draw.temperature, model, self.plan.study)
        reply = self.ledger.ask(draw.model, request, draw.sample_id)
        return Sample(
            draw.sample_id,
            draw.task.suite,
            draw.task.id,
            draw.model,
            reply.temperature,
            reply.text,
            assemble(draw.task, reply.text),
            draw.cohort,
            reply.finish,
            call_key(draw.model, request),
        )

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
