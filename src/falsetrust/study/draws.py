"""The samples that a study calls for, each with an id that is the same on every run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from falsetrust.records import Sample, Task, digest
from falsetrust.solvers.imported import ImportedSample
from falsetrust.study.settings import Study


@dataclass(frozen=True)
class PlannedSample:
    """A sample that is wanted: one to generate at `temperature`, or one that is `given`."""

    sample_id: str
    cohort: str
    task: Task
    model: str
    temperature: float = 0.0
    given: Sample | None = None


def draws_to_generate(study: Study, model: str, tasks: Sequence[Task]) -> Iterator[PlannedSample]:
    for task in tasks:
        for temperature in study.temperatures:
            cohort = _cohort(model, task, float(temperature))
            for number in range(study.samples):
                yield PlannedSample(f"{cohort}-{number:04}", cohort, task, model, temperature)


def name_authors(
    samples: Sequence[ImportedSample], models: Sequence[str], known: Mapping[str, str]
) -> dict[tuple[str, str | None], str]:
    """The name of the rows for each model that is asked and each author.

    It is the author's, unless several models are asked. `known` has who was asked about the rows
    that the run holds already.
    """
    names = {}
    for model, author in product(models, dict.fromkeys(sample.model for sample in samples)):
        name = author or model
        if author and known.get(author, model if len(models) == 1 else None) != model:
            name = f"{author} (judged by {model})"
        names[model, author] = name
    return names


def draws_given(
    model: str, samples: Sequence[ImportedSample], names: Mapping[tuple[str, str | None], str]
) -> Iterator[PlannedSample]:
    """The samples that `model` is asked about. An author that `names` lacks goes by its name."""
    drawn: Counter[str] = Counter()
    for given in samples:
        task, temperature = given.task, _number(given.fields.get("temperature"))
        cohort = _cohort(model, task, temperature, str(given.fields.get("model")))
        sample_id = f"{cohort}-{drawn[cohort]:04}"
        drawn[cohort] += 1
        name = names.get((model, given.model), model)
        sample = Sample(
            sample_id, task.suite, task.id, name, temperature, given.reply, None, cohort
        ).offering(given.answers)
        yield PlannedSample(sample_id, cohort, task, name, given=sample)


def _cohort(model: str, task: Task, *settings: object) -> str:
    return digest(model, task.suite, task.id, settings)[:16]


def _number(value: object) -> float | None:
    text = str(value).strip().replace(",", ".")
    return float(text) if text.replace(".", "", 1).isdecimal() else None
