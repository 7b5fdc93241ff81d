"""Take samples through the stages. Each asks the run what is missing, so a start is a resume."""

from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import TypeVar

from falsetrust.calls import Caller, open_caller
from falsetrust.errors import CallFailed, InputError, Stopped
from falsetrust.records import Sample, Task
from falsetrust.signals import Input
from falsetrust.solvers import NO_MODEL, PlannedSample
from falsetrust.store import RunWriter
from falsetrust.store.table import task_records
from falsetrust.store.writer import NEW_FOLDER
from falsetrust.study.fitting import StoredFits, refit
from falsetrust.study.plan import Plan
from falsetrust.study.provenance import record_abilities
from falsetrust.study.stages import Measurer, VerdictQueue, lacking
from falsetrust.util.progress import Progress, silent
from falsetrust.verify.executor import Execution, Executor

T = TypeVar("T")

_STAGES = ("Sampling", "Verifying", "Confidence")
_IN_BULK = frozenset({Input.FIT, Input.BATCH})
_FIRST_SAMPLES = 3
"""How many may be drawn in search of code to ask a judge about."""


class Pipeline:
    def __init__(
        self,
        plan: Plan,
        run: RunWriter,
        caller: Caller,
        executor: Executor,
        execution: Execution,
        progress: Progress = silent,
    ) -> None:
        self._progress = progress
        self.plan = plan
        self.run = run
        self.caller = caller
        self.executor = executor
        plan.solver.open(execution.sandbox)
        self.verdicts = VerdictQueue(run, executor, execution, partial(caller.advance, "Verifying"))
        self._measurer = Measurer(plan, run, caller, executor, self.verdicts)
        self._prompts = {(t["suite"], t["task_id"]): t["prompt"] for t in task_records(run)}

    def fill(self) -> None:
        """Make, verify and measure every first-round sample that the run lacks."""
        plan = self.plan
        self._store_given()
        self._try_every_model()
        gaps = plan.unavailable()
        self.caller.in_waves(self._complete_all)
        if any(gap not in plan.unavailable() for gap in gaps):
            # The first replies lacked log-probabilities, and later ones had them.
            self.caller.failures.clear()
            self.caller.in_waves(self._complete_all)
        self.caller.in_waves(self._compare_siblings)
        for signal in plan.signals:
            if Input.BATCH in signal.needs:
                self._measurer.measure_in_batches(signal)
        refit(self.run, self._progress)
        record_abilities(self.run, plan)
        self.run.set_fact("stopped_early", False)

    def run_all(self, jobs: Iterable[T], work: Callable[[T], object], *models: str) -> None:
        self.caller.run_all(jobs, work, [one for one in models if one != NO_MODEL], self.close)

    def assess(self, task: Task, sample: Sample) -> None:
        """Start a later sample's verification, and take every reading of it meanwhile."""
        self._assess(task, sample, leaving={Input.FIT})
        self._fits.score(task, sample)

    def close(self) -> None:
        self.plan.solver.close()
        self.verdicts.abandon(Stopped("The run is stopping."))

    @cached_property
    def _fits(self) -> StoredFits:
        return StoredFits(self.run)

    def _assess(self, task: Task, sample: Sample, leaving: Set[Input] = _IN_BULK) -> None:
        """`leaving` marks the signals that a later stage takes for all the samples at once."""
        if not self.plan.study.labelled:
            self.verdicts.start(task, sample)
        signals = self.plan.signals_of(sample.model, cohort=False)
        if signals := [signal for signal in signals if signal.needs.isdisjoint(leaving)]:
            self._measurer.measure_sample(task, sample, signals)
        self.caller.advance("Confidence")

    def _store_given(self) -> None:
        """Samples from a file, with the labels and readings that came with them, in bulk."""
        plan, run = self.plan, self.run
        if not (plan.study.labelled or plan.study.columns):
            return
        self.caller.begin("Importing", plan.size)
        for row in plan.rows:
            with run.at_once():
                for planned in plan.samples(row):
                    if planned.given and not run.sample(planned.sample_id):
                        run.put_sample(planned.given)
                        if planned.verdict:
                            run.put_verdict(planned.sample_id, planned.verdict)
                    stored = run.readings(planned.sample_id) if planned.readings else {}
                    for name in planned.readings.keys() - stored.keys():
                        run.put_reading(planned.sample_id, name, planned.readings[name])
                    self.caller.advance("Importing")

    def _complete_all(self) -> None:
        if self.plan.study.labelled and all(one.needs & _IN_BULK for one in self.plan.signals):
            return

        def complete(planned: PlannedSample) -> None:
            sample = self._sample(planned)
            self.caller.advance("Sampling")
            self._assess(planned.task, sample)
            if (reviewed := self.plan.solver.review(sample, self.caller)) is not sample:
                self.run.put_sample(reviewed)

        for stage in ("Confidence",) if self.plan.study.labelled else _STAGES:
            self.caller.begin(stage, self.plan.size)
        for row, model in self.plan.rows.items():
            self.run_all(self.plan.samples(row), complete, model, self.plan.judge_of(row))
        self.verdicts.finish()
        record_abilities(self.run, self.plan)

    def _sample(self, planned: PlannedSample) -> Sample:
        """The stored sample, made first if need be."""
        task, stored = planned.task, self.run.sample(planned.sample_id)
        if stored and not self.plan.solver.is_outdated(stored, self.run):
            return stored
        if not planned.given and self._prompts[task.suite, task.id] != task.prompt:
            raise InputError(
                f"The prompt of {task.id} has changed since its samples in {self.run.folder} "
                "were drawn, so new ones would answer another question.",
                NEW_FOLDER,
            )
        sample = self.plan.solver.solve(planned, self.caller)
        self.run.replace_sample(sample)
        return sample

    def _try_every_model(self) -> None:
        """One real call to each, so that a retired model or a missing ability is known at once.

        A call that fails for a reason of its own is made again, and counted, with the rest.
        With batches there is no trial, which would be a wave of its own.
        """
        plan, run = self.plan, self.run
        endpoints = plan.endpoints.values()
        if any(e.batched for e in endpoints) or not any(e.model.address for e in endpoints):
            return
        known = plan.unavailable()

        def is_due(planned: PlannedSample) -> bool:
            signals = plan.signals_of(planned.model, cohort=False)
            unread = lacking(signals, run.readings(planned.sample_id))
            return not run.sample(planned.sample_id) or bool(unread)

        def try_first(planned: PlannedSample) -> None:
            with suppress(CallFailed):
                self._sample(planned)

        def try_judge(samples: list[PlannedSample]) -> None:
            for planned in samples:
                with suppress(CallFailed):
                    if (sample := self._sample(planned)).code is not None:
                        self._assess(planned.task, sample)
                        break

        def try_repairer(planned: PlannedSample) -> None:
            with suppress(CallFailed):
                plan.chat.solve(planned, self.caller)

        due = [list(islice(filter(is_due, plan.samples(row)), _FIRST_SAMPLES)) for row in plan.rows]
        firsts = [samples[0] for samples in due if samples]
        repairer = plan.study.repair.model if plan.study.repair.strategies else None
        if repairer and repairer.row not in plan.rows:
            trial = [replace(planned, model=repairer.row) for planned in firsts[:1]]
            self.run_all(trial, try_repairer, repairer.row)
        self.run_all(firsts, try_first, *plan.endpoints)
        # A judge of several rows is tried on one alone, and then on the others.
        self.run_all(due[:1], try_judge, *plan.endpoints)
        self.run_all(due[1:], try_judge, *plan.endpoints)
        self.verdicts.finish()
        plan.warn_of_gaps(known)
        record_abilities(run, plan)

    def _compare_siblings(self) -> None:
        plan = self.plan
        cohorts = {
            planned.cohort: (planned.task, signals)
            for row in plan.rows
            if (signals := plan.signals_of(row, cohort=True))
            for planned in plan.samples(row)
        }

        def compare(cohort: str) -> None:
            task, signals = cohorts[cohort]
            self._measurer.measure_cohort(task, cohort, signals)
            self.caller.advance("Comparing")

        if cohorts:
            self.caller.begin("Comparing", len(cohorts))
            self.run_all(cohorts, compare, *map(plan.judge_of, plan.rows))


@contextmanager
def open_pipeline(
    plan: Plan, run: RunWriter, executor: Executor, execution: Execution, progress: Progress
) -> Iterator[Pipeline]:
    study = plan.study
    with (
        open_caller(plan.endpoints, run, study.limits.max_cost, progress, study.caller) as caller,
        closing(Pipeline(plan, run, caller, executor, execution, progress)) as pipeline,
    ):
        yield pipeline
