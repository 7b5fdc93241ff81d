"""One experiment's work on one sample: the strategy's rounds, and the control's."""

from dataclasses import dataclass

from falsetrust import stats
from falsetrust.records import Sample, Task, digest
from falsetrust.repair.rounds import Version
from falsetrust.repair.strategy import Case
from falsetrust.store import RunReader
from falsetrust.study.context import most_tokens
from falsetrust.study.draws import Draw
from falsetrust.study.generation import generation_text
from falsetrust.study.plan import Plan
from falsetrust.study.repairs.choosing import Experiment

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

    def draw(self, arm: str, number: int) -> Draw:
        """The id leaves out the threshold and, for the control, the strategy: what a round is
        shown depends on neither, so experiments share the round and it is paid for once.
        """
        original, writer = self.original, self.experiment.writer
        name = arm if writer == original.model else f"{arm}-{digest(writer)[:6]}"
        temperature = original.temperature
        return Draw(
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
        case = Case(task.prompt, code, task.language, task.kind, task.cwe, failures)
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
        flagger = self.experiment.flaggers.get(self.task.kind)
        reading = run.readings(sample.sample_id).get(self.experiment.signal or "")
        if flagger is None or reading is None or reading.value is None or sample.code is None:
            return False
        counts = stats.risky_calls(sample.code, self.task.language)
        return bool(flagger.calibrator.predict([reading.value], [counts])[0] >= self.experiment.bar)
