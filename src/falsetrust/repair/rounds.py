"""Take the chosen samples through their rounds, each a new sample like any other."""

from dataclasses import dataclass, replace
from functools import partial

from falsetrust import stats
from falsetrust.errors import CallFailed
from falsetrust.kinds.patch.context import most_tokens
from falsetrust.records import Sample, Task, digest
from falsetrust.repair.history import Version, run_rounds
from falsetrust.repair.selection import Experiment, by_sample, tasks_to_repair
from falsetrust.repair.strategy import RepairInput
from falsetrust.solvers.chat import GENERATION_PROMPTS, generation_text
from falsetrust.store import RunReader
from falsetrust.store.attempts import put_choices, put_histories
from falsetrust.study.draws import PlannedSample
from falsetrust.study.pipeline import Pipeline
from falsetrust.study.plan import Plan
from falsetrust.study.provenance import pin_prompt
from falsetrust.verify.executor import Executor

CONTROL = "resample"
"""The `strategy` of the control's samples."""


@dataclass(frozen=True)
class Attempt:
    plan: Plan
    experiment: Experiment
    task: Task
    original: Sample

    @property
    def arms(self) -> tuple[str, str]:
        return self.experiment.strategy.name, CONTROL

    def draw(self, arm: str, number: int) -> PlannedSample:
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

    def text(self, arm: str, latest: Version) -> str:
        task, strategy, writer = self.task, self.experiment.strategy, self.experiment.writer
        if arm == CONTROL:
            return generation_text(task, self.plan, writer)
        failures = latest.failures if strategy.tested else ""
        code = latest.sample.code or ""
        case = RepairInput(task.prompt, code, task.language, task.kind, task.cwe, failures)
        request = strategy.ask(case, self.plan.prompts)
        if task.kind == "function":
            return request
        return f"{generation_text(task, self.plan, writer, most_tokens(request))}\n\n{request}"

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
    def __init__(self, pipeline: Pipeline, executor: Executor) -> None:
        self._pipeline = pipeline
        self._executor = executor
        self._plan, self._run = pipeline.plan, pipeline.run
        self._tasks = tasks_to_repair(pipeline.plan)

    def repair(self, chosen: list[Experiment]) -> None:
        """A sample whose call fails is noted in the pipeline's `failures`; the rest go on."""
        self._record(chosen)
        jobs = {model: by_sample(chosen, model) for model in self._plan.models}
        if total := sum(len(each) for samples in jobs.values() for each in samples.values()):
            self._pipeline.totals = {_STAGE: total}
            self._pipeline.advance(_STAGE, 0)
        other = self._plan.study.repair.model
        for model, samples in jobs.items():
            self._pipeline.work_through(other.name if other else model, samples.items(), self._job)

    def _record(self, chosen: list[Experiment]) -> None:
        plan, run = self._plan, self._run
        with run.at_once():
            for kind in {task.kind for task in self._tasks.values()}:
                pin_prompt(run, plan, GENERATION_PROMPTS[kind])
            for experiment in chosen:
                for name in experiment.strategy.prompts:
                    pin_prompt(run, plan, name)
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
        for experiment in experiments:
            attempt = Attempt(self._plan, experiment, task, original)
            start, tested = attempt.version(self._run, original), experiment.strategy.tested
            try:
                repair, control = (
                    run_rounds(
                        start, partial(self._round, attempt, arm), experiment.rounds, tested=tested
                    )
                    for arm in attempt.arms
                )
                put_histories(self._run, experiment.key, sample_id, repair, control)
            except CallFailed as error:
                self._pipeline.failures.append(error.with_traceback(None))
            self._pipeline.advance(_STAGE)

    def _round(self, attempt: Attempt, arm: str, number: int, latest: Version) -> Version:
        draw = attempt.draw(arm, number)
        sample = self._run.sample(draw.sample_id)
        if sample is None:
            self._check_testable(draw.task)
            parent = attempt.original if arm == CONTROL else latest.sample
            written = self._pipeline.write(draw, attempt.text(arm, latest))
            sample = replace(written, parent_id=parent.sample_id, strategy=arm)
            self._run.put_sample(sample)
        # Whoever wrote it, the original's judge is asked: the calibrator knows no other.
        self._pipeline.assess(draw.task, replace(sample, model=attempt.original.model))
        verdict = self._pipeline.verifier.verdict(sample)
        if verdict and verdict.status == "unverifiable":
            raise CallFailed(f"A repair for {draw.task.id} was not verified. {verdict.detail}")
        return attempt.version(self._run, sample)

    def _check_testable(self, task: Task) -> None:
        if problem := self._executor.prepare(task):
            raise CallFailed(f"{task.id} cannot be verified here. {problem}")
