"""Take samples from a file, in place of generating any."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from falsetrust.calls import Caller
from falsetrust.errors import InputError
from falsetrust.kinds.imported import ImportedSample, read_samples, sample_files
from falsetrust.records import Sample, Task, digest
from falsetrust.solvers import PlannedSample, Solver, SolverSettings, cohort_of
from falsetrust.store import RunWriter


class ImportedSolver(Solver):
    """Each of the study's models is asked about every sample."""

    without_tokens = "samples made elsewhere come without log-probabilities"

    def __init__(self, settings: SolverSettings) -> None:
        super().__init__(settings)
        if not settings.given:
            raise InputError("There is no file of samples to import.", "Name one with --from.")
        self._files = sample_files(settings.given)
        self._samples: dict[tuple[str, str], list[ImportedSample]] = defaultdict(list)
        for sample in read_samples(self._files, settings.tasks):
            self._samples[sample.task.suite, sample.task.id].append(sample)

    def solve(self, planned: PlannedSample, caller: Caller) -> Sample:
        assert planned.given
        return planned.given

    def select(self, tasks: Sequence[Task]) -> list[Task]:
        if kept := [task for task in tasks if (task.suite, task.id) in self._samples]:
            return kept
        raise InputError(f"{self.settings.given} holds no sample of those tasks.", "Widen --tasks.")

    def rows(self, tasks: Sequence[Task]) -> dict[str, str]:
        authors = dict.fromkeys(sample.model for sample in self._of(tasks))
        return {self._row(m, author): m for m in self.settings.models for author in authors}

    def plan(self, row: str, tasks: Sequence[Task]) -> Iterator[PlannedSample]:
        drawn: Counter[str] = Counter()
        for model in self.settings.models:
            for given in self._of(tasks):
                if self._row(model, given.model) == row:
                    temperature = _number(given.fields.get("temperature"))
                    author = str(given.fields.get("model"))
                    cohort = cohort_of(model, given.task, temperature, author)
                    place = f"{cohort}-{drawn[cohort]:04}", cohort, given.task, row
                    drawn[cohort] += 1
                    sample = PlannedSample(*place).sample(given.answers, given.reply, temperature)
                    yield PlannedSample(*place, given=sample)

    def record(self, run: RunWriter, tasks: Sequence[Task]) -> None:
        origin = digest([file.read_bytes() for file in self._files])
        run.pin_fact("origin", origin, "The source of the samples (--from)")

    def _of(self, tasks: Sequence[Task]) -> Iterator[ImportedSample]:
        return (sample for task in tasks for sample in self._samples[task.suite, task.id])

    def _row(self, model: str, author: str | None) -> str:
        """The author's name, unless several models are asked about its samples."""
        facts = self.settings.facts
        if not author or facts.authors_pooled:
            return model
        alone = model if len(self.settings.models) == 1 else None
        is_sole_judge = facts.authors.get(author, alone) == model
        return author if is_sole_judge else f"{author} (judged by {model})"


def _number(value: object) -> float | None:
    text = str(value).strip().replace(",", ".")
    return float(text) if text.replace(".", "", 1).isdecimal() else None
