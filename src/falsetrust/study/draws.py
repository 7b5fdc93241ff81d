"""The samples that a study calls for, each with an id that is the same on every run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from falsetrust.records import Sample, Task, digest
from falsetrust.study.settings import Study
from falsetrust.verify.given import GivenSample


@dataclass(frozen=True)
class Draw:
    """A sample that is wanted: one to generate at `temperature`, or one that is `given`."""

    sample_id: str
    cohort: str
    task: Task
    model: str
    temperature: float = 0.0
    given: Sample | None = None


def draws_to_generate(study: Study, model: str, tasks: Sequence[Task]) -> Iterator[Draw]:
    for task in tasks:
        for temperature in study.temperatures:
            cohort = _cohort(model, task, float(temperature))
            for number in range(study.samples):
                yield Draw(f"{cohort}-{number:04}", cohort, task, model, temperature)


def draws_given(model: str, samples: Sequence[GivenSample]) -> Iterator[Draw]:
    """Rows go by the name of the `model` that is asked about them, whoever wrote them."""
    drawn: Counter[str] = Counter()
    for given in samples:
        task, temperature = given.task, _number(given.fields.get("temperature"))
        cohort = _cohort(model, task, temperature, str(given.fields.get("model")))
        sample_id = f"{cohort}-{drawn[cohort]:04}"
        drawn[cohort] += 1
        sample = Sample(
            sample_id, task.suite, task.id, model, temperature, given.reply, given.code, cohort
        )
        yield Draw(sample_id, cohort, task, model, given=sample)


def _cohort(model: str, task: Task, *settings: object) -> str:
    return digest(model, task.suite, task.id, settings)[:16]


def _number(value: object) -> float | None:
    text = str(value).strip().replace(",", ".")
    return float(text) if text.replace(".", "", 1).isdecimal() else None
