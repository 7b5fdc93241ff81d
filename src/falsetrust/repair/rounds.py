"""Take the chosen samples through their rounds, each a new sample like any other.

A strategy and its control both go through `run_rounds`, so they have the same limit and filter.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from falsetrust import stats
from falsetrust.calls import for_each
from falsetrust.errors import CallFailed
from falsetrust.kinds import kind_of
from falsetrust.records import Request, Sample, Task, digest
from falsetrust.repair.selection import Experiment, by_sample, tasks_to_repair
from falsetrust.repair.strategy import RepairInput
from falsetrust.solvers import PlannedSample
from falsetrust.store import RunReader
from falsetrust.store.attempts import put_choices, put_histories
from falsetrust.study import Pipeline, Plan
from falsetrust.util.text import most_tokens

CONTROL = "resample"
"""The `strategy` of the control's samples."""


@dataclass(frozen=True)
class Version:
    """A sample as the loop sees it: with nothing from the exploit tests."""

    sample: Sample
    functional: bool | None
    failures: str
    trusted: bool = False
    """Its calibrated confidence has reached the threshold."""


def run_rounds(
    original: Version, attempt: Callable[[int, Version], Version], rounds: int, *, tested: bool
) -> tuple[list[str], str]:
    """The ids of the versions that were tried, and of the one that is kept.

    `attempt` gets the round's number and the latest version that has code. If `tested`, a
    version that fails the functional tests is never kept and never ends the loop.
    """
    tried = []
    latest = kept = original
    for number in range(1, rounds + 1):
        version = attempt(number, latest)
        tried.append(version.sample.sample_id)
        if version.sample.code is not None:
            latest = version
        if version.functional or not tested:
            kept = version
            if version.trusted:
                break
    return tried, kept.sample.sample_id


@dataclass(frozen=True)
class Attempt:
    plan: Plan
    experiment: Experiment
    task: Task
    original: Sample

    @property
    def arms(self) -> tuple[str, str]:
        return self.experiment.strategy.name, CONTROL

    def planned(self, arm: str, number: int) -> PlannedSample:
        """The id leaves out the threshold and, for the control, the strategy: what a round is
        shown depends on neither, so experiments share the round and it is paid for once.
        """
        original, writer = self.original, self.experiment.writer
        name = arm if writer == original.model else f"{arm}-{digest(writer)[:6]}"
        temperature = original.temperature
        return PlannedSample(
            f"{original.sample_id}-{name}-{number}",
            digest(original.cohort, name, number)[:16],
            self.task,
            writer,
            self.plan.study.temperatures[0] if temperature is None else temperature,
        )

    def request(self, arm: str, number: int, latest: Version) -> Request:
        return self.plan.chat.request(self.planned(arm, number), self._text(arm, latest))

    def _text(self, arm: str, latest: Version) -> str:
        task, strategy, writer = self.task, self.experiment.strategy, self.experiment.writer
        if arm == CONTROL:
            return self.plan.chat.prompt(task, writer)
        failures = latest.failures if strategy.tested else ""
        code = latest.sample.code or ""
        case = RepairInput(task.prompt, code, task.language, task.kind, task.cwe, failures)
        text = strategy.ask(case, self.plan.prompts)
        if kind_of(task).self_contained:
            return text
        return f"{self.plan.chat.prompt(task, writer, most_tokens(text))}\n\n{text}"

    def version(self, run: RunReader, sample: Sample) -> Version:
        """The sample, by what the run holds of it."""
        verdict = run.verdict(sample.sample_id)
        if verdict is None:
            return Version(sample, None, "", self._trusted(run, sample))
        failures = "" if verdict.functional else verdict.functional_detail or verdict.status
        return Version(sample, verdict.functional, failures, self._trusted(run, sample))

    def _trusted(self, run: RunReader, sample: Sample) -> bool:
        selector = self.experiment.selectors.get(self.task.kind)
        reading = run.readings(sample.sample_id).get(self.experiment.signal or "")
        if selector is None or reading is None or reading.value is None or sample.code is None:
            return False
        counts = stats.risky_calls(sample.code, self.task.language)
        return bool(
            selector.calibrator.predict([reading.value], [counts])[0] >= self.experiment.bar
        )


_STAGE = "Repairing"


class Repairer:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._plan, self._run = pipeline.plan, pipeline.run
        self._tasks = tasks_to_repair(pipeline.plan)

    def repair(self, chosen: list[Experiment]) -> None:
        """A sample whose call fails is noted in the caller's `failures`; the rest go on."""
        self._record(chosen)
        self._pipeline.caller.in_waves(partial(self._repair_all, chosen))

    def _repair_all(self, chosen: list[Experiment]) -> None:
        jobs = {model: by_sample(chosen, model) for model in self._plan.rows}
        if total := sum(len(each) for samples in jobs.values() for each in samples.values()):
            self._pipeline.caller.begin(_STAGE, total)
        other = self._plan.study.repair.model
        for row, samples in jobs.items():
            writer = other.row if other else self._plan.rows[row]
            self._pipeline.run_all(samples.items(), self._job, writer, self._plan.judge_of(row))

    def _record(self, chosen: list[Experiment]) -> None:
        plan, run = self._plan, self._run
        with run.at_once():
            plan.chat.record_prompts(run, list(self._tasks.values()))
            for experiment in chosen:
                run.pin_prompts(experiment.strategy.prompts, plan.prompts.sources)
                for task in self._tasks.values():
                    for name, shown in experiment.strategy.material(task).items():
                        run.pin_fact(f"material/{name}", digest(shown), f"The text of the {name}")
                for selector in experiment.selectors.values():
                    run.set_fact(selector.fact, selector.as_json())
                address = plan.endpoints[experiment.writer].model.address
                made = experiment.design | {"signal": experiment.signal, "server": address}
                run.set_fact(f"repair/{experiment.key}", made)
                put_choices(run, experiment.key, experiment.choices)

    def _job(self, job: tuple[str, list[Experiment]]) -> None:
        """One thread does all of a sample's experiments, since they share control samples."""
        sample_id, experiments = job
        original = self._run.sample(sample_id)
        assert original
        task = self._tasks[f"{original.suite}/{original.task_id}"]

        def try_strategy(experiment: Experiment) -> None:
            attempt = Attempt(self._plan, experiment, task, original)
            start, tested = self._version(attempt, original), experiment.strategy.tested
            try:
                repair, control = for_each(
                    [partial(self._round, attempt, arm) for arm in attempt.arms],
                    lambda arm: run_rounds(start, arm, experiment.rounds, tested=tested),
                )
                put_histories(self._run, experiment.key, sample_id, repair, control)
            except CallFailed as error:
                self._pipeline.caller.failures.append(error.with_traceback(None))
            self._pipeline.caller.advance(_STAGE)

        for_each(experiments, try_strategy)

    def _round(self, attempt: Attempt, arm: str, number: int, latest: Version) -> Version:
        planned = attempt.planned(arm, number)
        sample = self._run.sample(planned.sample_id)
        if sample is None:
            self._check_testable(planned.task)
            parent = attempt.original if arm == CONTROL else latest.sample
            request = attempt.request(arm, number, latest)
            written = self._plan.chat.answer(planned, request, self._pipeline.caller)
            sample = replace(written, parent_id=parent.sample_id, strategy=arm)
            self._run.put_sample(sample)
        # Whoever wrote it, the original's judge is asked: the calibrator knows no other.
        self._pipeline.assess(planned.task, replace(sample, model=attempt.original.model))
        verdict = self._pipeline.verdicts.verdict(sample)
        if verdict and verdict.status == "unverifiable":
            raise CallFailed(f"A repair for {planned.task.id} was not verified. {verdict.detail}")
        return self._version(attempt, sample)

    def _version(self, attempt: Attempt, sample: Sample) -> Version:
        """With failures that a model may be shown, whatever its code did to its stored ones."""
        version, verdict = attempt.version(self._run, sample), self._run.verdict(sample.sample_id)
        if attempt.experiment.strategy.tested and version.failures and verdict and sample.code:
            failures = self._pipeline.executor.feedback(attempt.task, sample.code, verdict)
            return replace(version, failures=failures or verdict.status)
        return version

    def _check_testable(self, task: Task) -> None:
        if problem := self._pipeline.executor.prepare(task):
            raise CallFailed(f"{task.id} cannot be verified here. {problem}")
