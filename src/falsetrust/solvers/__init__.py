"""Solvers: how a task becomes a sample."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from falsetrust.calls import Caller, CallLimits, Endpoint
from falsetrust.prompts import Prompts
from falsetrust.records import (
    Reading,
    Reply,
    Request,
    Sample,
    Suite,
    Task,
    TaskAudit,
    Verdict,
    digest,
)
from falsetrust.store import RunReader, RunWriter
from falsetrust.store.facts import Facts
from falsetrust.util.registry import Registry

NO_MODEL = ""
"""Stands for the model of imported samples that no model is asked about."""


@dataclass(frozen=True)
class AgentChoice:
    """A preset's name or a shell command, with the limits on each sample."""

    name: str | None = None
    command: str | None = None
    seconds: float = 900
    turns: int = 50
    cost: float = 2.0


@dataclass(frozen=True)
class SolverSettings:
    models: Sequence[str]
    endpoints: Mapping[str, Endpoint]
    """Of `models`, and of every other model that the study calls."""
    prompts: Prompts
    limits: CallLimits
    temperatures: Sequence[float]
    samples: int
    seed: int
    given: Path | None
    tasks: Sequence[Task]
    """All that the study's suites have."""
    facts: Facts
    """Of the run so far."""
    agent: AgentChoice = AgentChoice()
    labelled: bool = field(default=False, kw_only=True)
    columns: Sequence[str] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class PlannedSample:
    """A sample that a study calls for. Its id is the same on every run."""

    sample_id: str
    cohort: str
    task: Task
    model: str
    temperature: float = 0.0
    given: Sample | None = None
    """The sample itself, where it exists already."""
    verdict: Verdict | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)
    """These two came with `given`."""

    def sample(
        self, answers: Sequence[str], reply: str | None = None, temperature: float | None = None
    ) -> Sample:
        """With these solutions: usually one, or none. `temperature` is what was really applied."""
        place = self.sample_id, self.task.suite, self.task.id, self.model
        return Sample(*place, temperature, reply, None, self.cohort).offering(answers)


class Solver:
    """A subclass needs only `solve`. Many threads call it at once."""

    without_tokens: str | None = "its samples come without log-probabilities"
    """Why `token_prob` cannot be had, if it cannot."""

    def __init__(self, settings: SolverSettings) -> None:
        self.settings = settings

    def solve(self, planned: PlannedSample, caller: Caller) -> Sample:
        """Call models only through `caller`. Raise CallFailed for a failure that is no label."""
        raise NotImplementedError

    def review(self, sample: Sample, caller: Caller) -> Sample:
        """A stored sample, with whatever else a model can tell of it. Its code stays as it is."""
        return sample

    def open(self, sandbox: str | None) -> None:
        """Before any `solve`, with the name of the sandbox that the user chose."""

    def close(self) -> None:
        """End any `solve` that waits for something other than a call."""

    def most_cost(self, planned: PlannedSample) -> float | None:
        """Of one sample, where `requests` are only typical ones and so set no bound."""
        return None

    def requests(self, planned: PlannedSample) -> list[Request]:
        """What `solve` would ask of `planned.model`, second tries aside. The dry run prices it."""
        return []

    def suites(self) -> list[Suite]:
        """The tasks that its labelled samples describe, for a study with no suite."""
        return []

    def audit(self, task: Task) -> TaskAudit:
        """For a task whose samples are labelled already, so that no test is run."""
        return TaskAudit(task.id, task.cwe, task.language)

    def select(self, tasks: Sequence[Task]) -> list[Task]:
        """Those of `tasks` that it has or can make samples of."""
        return list(tasks)

    def rows(self, tasks: Sequence[Task]) -> dict[str, str]:
        """What each group of its samples is called, with the model that is asked about them."""
        return {model: model for model in self.settings.models}

    def plan(self, row: str, tasks: Sequence[Task]) -> Iterator[PlannedSample]:
        for task in tasks:
            for temperature in self.settings.temperatures:
                cohort = cohort_of(row, task, float(temperature))
                for number in range(self.settings.samples):
                    yield PlannedSample(f"{cohort}-{number:04}", cohort, task, row, temperature)

    def check(self, tasks: Sequence[Task]) -> None:
        """Raise InputError for what would fail later. Nothing has been paid for yet."""

    def record(self, run: RunWriter, tasks: Sequence[Task]) -> None:
        """Pin what its samples depend on, so that unlike ones are never mixed."""
        run.pin_fact("origin", type(self).__qualname__, "The solver")

    def reply_of(self, sample: Sample, run: RunReader) -> Reply | None:
        """The reply that the sample came from, with its log-probabilities."""
        return run.reply(sample.call_key) if sample.call_key else None

    def is_outdated(self, sample: Sample, run: RunReader) -> bool:
        """Should this stored sample be made again?"""
        return False


def cohort_of(model: str, task: Task, *settings: object) -> str:
    return digest(model, task.suite, task.id, settings)[:16]


SOLVERS = Registry[Callable[[SolverSettings], Solver]](
    "solver",
    "falsetrust.solvers",
    {
        "agent": "falsetrust.solvers.agent:AgentSolver",
        "chat": "falsetrust.solvers.chat:ChatSolver",
        "imported": "falsetrust.solvers.imported:ImportedSolver",
    },
)
