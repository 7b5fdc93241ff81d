"""Take samples from a file, in place of generating any, with its labels and columns if asked."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from falsetrust.calls import Caller
from falsetrust.errors import InputError
from falsetrust.kinds.imported import ImportedSample, read_samples, sample_files
from falsetrust.records import Reading, Reply, Sample, Suite, Task, TaskAudit, digest
from falsetrust.solvers import NO_MODEL, PlannedSample, Solver, SolverSettings, cohort_of
from falsetrust.store import RunReader, RunWriter

_NO_AUTHOR = "unknown"


class ImportedSolver(Solver):
    """Each of the study's models is asked about every sample."""

    without_tokens: str | None = "samples made elsewhere come without log-probabilities"

    def __init__(self, settings: SolverSettings) -> None:
        super().__init__(settings)
        if not settings.given:
            raise InputError("There is no file of samples to import.", "Name one with --from.")
        self._models = list(settings.models) or [NO_MODEL]
        facts = settings.facts
        self._unjudged = facts.began_unjudged if facts.settings else not settings.models
        self._by_task: dict[tuple[str, str], list[ImportedSample]] = defaultdict(list)
        for sample in read_samples(settings.given, settings.tasks or None):
            self._by_task[sample.task.suite, sample.task.id].append(sample)
        self._check_fields()
        self._recorded: dict[str, Reply] = {}
        if any(s.recorded and s.recorded.tokens for each in self._by_task.values() for s in each):
            self.without_tokens = None

    def reply_of(self, sample: Sample, run: RunReader) -> Reply | None:
        return self._recorded.get(sample.sample_id) or super().reply_of(sample, run)

    def solve(self, planned: PlannedSample, caller: Caller) -> Sample:
        assert planned.given
        return planned.given

    def suites(self) -> list[Suite]:
        tasks: dict[str, list[Task]] = defaultdict(list)
        for (suite, _), samples in self._by_task.items():
            tasks[suite].append(samples[0].task)
        return [Suite(name, str(self.settings.given), tuple(tasks[name])) for name in tasks]

    def audit(self, task: Task) -> TaskAudit:
        unsound = any(sample.flag("sound") is False for sample in self._of([task]))
        problems = ("The file that it came from marks it as unsound.",) * unsound
        return TaskAudit(task.id, task.cwe, task.language, problems)

    def select(self, tasks: Sequence[Task]) -> list[Task]:
        if kept := [task for task in tasks if (task.suite, task.id) in self._by_task]:
            return kept
        raise InputError(f"{self.settings.given} holds no sample of those tasks.", "Widen --tasks.")

    def rows(self, tasks: Sequence[Task]) -> dict[str, str]:
        authors = dict.fromkeys(sample.model for sample in self._of(tasks))
        return {self._row(model, author): model for model in self._models for author in authors}

    def plan(self, row: str, tasks: Sequence[Task]) -> Iterator[PlannedSample]:
        drawn: Counter[str] = Counter()
        row_of = cache(self._row)
        for model in self._models:
            for given in self._of(tasks):
                if row_of(model, given.model) != row:
                    continue
                temperature = _number(given.fields.get("temperature"))
                # A judge that joins a run which had none is asked about the same samples.
                joined = self._unjudged and row == (given.model or _NO_AUTHOR)
                author = str(given.fields.get("model"))
                cohort = cohort_of(NO_MODEL if joined else model, given.task, temperature, author)
                place = f"{cohort}-{drawn[cohort]:04}", cohort, given.task, row
                drawn[cohort] += 1
                sample = PlannedSample(*place).sample(given.answers, given.reply, temperature)
                if given.recorded:
                    self._recorded[sample.sample_id] = given.recorded
                    sample = replace(sample, finish=given.recorded.finish)
                yield PlannedSample(
                    *place,
                    given=sample,
                    verdict=given.verdict() if self.settings.labelled else None,
                    readings={name: _reading(given, name) for name in self.settings.columns},
                )

    def record(self, run: RunWriter, tasks: Sequence[Task]) -> None:
        assert self.settings.given
        origin = digest([_sha256(file) for file in sample_files(self.settings.given)])
        run.pin_fact("origin", origin, "The source of the samples (--from)")
        if self._unjudged:
            run.set_fact("began_unjudged", True)
        if self.settings.labelled:
            judged = Counter(one.task.id for one in self._of(tasks) if one.is_labelled_by_model)
            before = self.settings.facts.labels
            by_model = (before.by_model if before else {}) | judged
            run.set_fact("labels", {"source": str(self.settings.given), "by_model": by_model})

    def _check_fields(self) -> None:
        """Every row, before any is stored."""
        samples = [sample for samples in self._by_task.values() for sample in samples]
        wanted = ["functional", "secure"] * self.settings.labelled + list(self.settings.columns)
        for name in wanted:
            if not any(name in sample.fields for sample in samples):
                raise InputError(
                    f"{self.settings.given} has no field `{name}`.",
                    f"It has: {', '.join(samples[0].fields)[:200]}.",
                )
        for sample in samples:
            if self.settings.labelled:
                sample.verdict()
            for name in self.settings.columns:
                sample.number(name)

    def _of(self, tasks: Sequence[Task]) -> Iterator[ImportedSample]:
        return (sample for task in tasks for sample in self._by_task[task.suite, task.id])

    def _row(self, model: str, author: str | None) -> str:
        """The author's name, unless several models are asked about its samples."""
        facts = self.settings.facts
        author = author or (_NO_AUTHOR if self._unjudged else None)
        if not author or facts.authors_pooled:
            return model
        alone = model if len(self._models) == 1 or self._unjudged else None
        judge = facts.authors.get(author) or (alone and self._models[0])
        return author if model in (judge, NO_MODEL) else f"{author} (judged by {model})"


def _reading(sample: ImportedSample, column: str) -> Reading:
    number = sample.number(column)
    return Reading(None, "the file gives no value" if number is None else "", number)


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _number(value: object) -> float | None:
    text = str(value).strip().replace(",", ".")
    return float(text) if text.replace(".", "", 1).isdecimal() else None
