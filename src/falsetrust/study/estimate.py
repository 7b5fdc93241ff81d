"""What a study would call and cost. The solver and the signals list their own requests."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, NoReturn

from falsetrust.calls.estimate import TYPICAL_ANSWER_TOKENS, ModelEstimate, typical_thinking
from falsetrust.calls.live import stored_answer
from falsetrust.kinds import has_several_files, kind_of
from falsetrust.models.pricing import estimate_tokens
from falsetrust.records import Request, Sample, Task
from falsetrust.signals import Signal, SignalInput
from falsetrust.solvers import PlannedSample
from falsetrust.stats import MIN_TASKS, Precision, precision
from falsetrust.store import RunReader
from falsetrust.study.plan import Plan
from falsetrust.study.stages import judge_for, lacking, subject_of

_PROGRAM_CHARACTERS = 10_000


@dataclass(frozen=True)
class Outlook:
    """What the whole study could show, and what twice its tasks or samples could."""

    planned: Precision
    twice_the_tasks: Precision
    twice_the_samples: Precision

    @classmethod
    def of(cls, plan: Plan) -> "Outlook":
        """For the row with the fewest tasks."""
        rows = [_draws_by_family(plan.samples(row)) for row in plan.rows]
        drawn, doubled = min(rows, key=lambda row: len(row[0]), default=([], []))
        return cls(precision(drawn), precision(drawn * 2), precision(doubled))

    def in_words(self) -> str:
        now, tasks, samples = self.planned, self.twice_the_tasks, self.twice_the_samples
        if not (now.half_width and now.detectable and tasks.detectable and samples.detectable):
            return (
                f"There will be no intervals: they take {MIN_TASKS} unrelated tasks, and the study "
                f"has {now.families}. More samples would not help."
            )

        def points(found: Precision) -> str:
            return f"{100 * (found.half_width or 0):.1f} and {100 * (found.detectable or 0):.1f}"

        return (
            f"With {now.families:,} unrelated tasks, expect a secure rate's 95% interval to reach "
            f"about {100 * now.half_width:.1f} points each way, and less for a rate far from 50%. "
            f"Two models must differ by about {100 * now.detectable:.1f} points for 4 studies in 5 "
            f"to show it. More tasks help most: twice the tasks would make these {points(tasks)}, "
            f"and twice the samples {points(samples)}."
        )


def _draws_by_family(samples: Iterable[PlannedSample]) -> tuple[list[int], list[int]]:
    """As planned, and with twice the samples. At temperature 0, a task's are all one draw."""
    varied, greedy = Counter[tuple[str, str]](), set()
    for one in samples:
        family = one.task.suite, one.task.family or one.task.id
        is_greedy = one.temperature == 0 and not one.given
        varied[family] += not is_greedy
        if is_greedy:
            greedy.add((family, one.task.id))
    fixed = Counter(family for family, _ in greedy)
    return [n + fixed[f] for f, n in varied.items()], [2 * n + fixed[f] for f, n in varied.items()]


class CostEstimate:
    """Requests that would be made, added up by model."""

    def __init__(self, plan: Plan, run: RunReader | None = None) -> None:
        self.plan = plan
        self._run = run
        self._thinking = {name: typical_thinking(e, run) for name, e in plan.endpoints.items()}
        self.samples = 0
        self.repairs = 0
        """The most samples that repairs and their controls would add."""
        self.outlook: Outlook | None = None
        """None for repairs alone."""
        self.models = {name: ModelEstimate.of_no_calls(e) for name, e in plan.endpoints.items()}

    def add_study(self) -> None:
        """Count what the run lacks of its first-round samples and their signals."""
        self.outlook = Outlook.of(self.plan)
        for row in self.plan.rows:
            planned = sorted(self.plan.samples(row), key=lambda one: one.cohort)
            for _, cohort in groupby(planned, lambda one: one.cohort):
                self._add_cohort(list(cohort))

    def add_code(self, planned: PlannedSample, requests: Iterable[Request], times: int) -> None:
        model = self._model_of(planned)
        for request in requests:
            self._add(model, request, estimate_tokens(stand_in_code(planned.task)), times)

    def add_signals(
        self,
        model: str,
        signals: Iterable[Signal],
        subjects: list[SignalInput],
        times: int = 1,
        *,
        stored: bool = False,
    ) -> None:
        """`stored` says that the subjects are real, so the run may hold some of the answers."""
        if not (judge := self.plan.endpoints.get(self.plan.judge_of(model))):
            return
        silent = judge_for(self.plan, _never)
        for request in {r for signal in signals for r in signal.plan(subjects, silent)}:
            if not (stored and self._run and stored_answer(self._run, judge, request)):
                self._add(judge.name, request, TYPICAL_ANSWER_TOKENS, times)

    def total(self) -> ModelEstimate:
        def added(field: str) -> Any:
            values = [getattr(bill, field) for bill in self.models.values()]
            return None if None in values else sum(values)

        fields = ("calls", "input_tokens", "output_tokens", "cost", "cost_at_limit")
        return ModelEstimate("total", *map(added, fields))

    def as_json(self) -> dict[str, Any]:
        total = {key: value for key, value in asdict(self.total()).items() if key != "model"}
        return {
            "samples": self.samples,
            "repairs": self.repairs,
            **total,
            "models": [asdict(bill) for bill in self.models.values()],
            "precision": self.outlook and asdict(self.outlook),
            "unavailable": [gap.model_dump() for gap in self.plan.unavailable()],
        }

    def _add_cohort(self, planned: list[PlannedSample]) -> None:
        plan, run, first = self.plan, self._run, planned[0]
        task, row = first.task, first.model
        cohort = run.cohort(first.cohort) if run else []
        stored = {s.sample_id: s for s in cohort if run and not plan.solver.is_outdated(s, run)}
        samples = [sample for one in planned if (sample := stored.get(one.sample_id, one.given))]
        codes = [sample.code for sample in samples if sample.code is not None]
        alone, together = plan.signals_of(row, cohort=False), plan.signals_of(row, cohort=True)
        if new := len(planned) - len(samples):
            self.samples += new
            self._add_solving(first, new)
            self.add_signals(row, alone, [subject_of(task, stand_in_code(task))], new)
            codes += [f"{stand_in_code(task)}\n{number}" for number in range(new)]
        for code, names in set(self._unread(samples, alone)):
            signals = [signal for signal in alone if signal.name in names]
            self.add_signals(row, signals, [subject_of(task, code)], stored=True)
        if task.probes_file is None and (new or any(self._unread(samples, together))):
            self.add_signals(row, together, [subject_of(task, code) for code in codes])

    def _add_solving(self, planned: PlannedSample, times: int) -> None:
        bill, solver = self.models[self._model_of(planned)], self.plan.solver
        before = bill.cost_at_limit or 0.0
        self.add_code(planned, solver.requests(planned), times)
        if (most := solver.most_cost(planned)) is not None:
            bill.cost_at_limit = before + times * most

    def _model_of(self, planned: PlannedSample) -> str:
        return planned.model if planned.model in self.models else self.plan.rows[planned.model]

    def _unread(
        self, samples: list[Sample], signals: list[Signal]
    ) -> Iterator[tuple[str, tuple[str, ...]]]:
        for sample in samples:
            unread = lacking(signals, self._run.readings(sample.sample_id) if self._run else {})
            if unread and sample.code is not None:
                yield sample.code, tuple(signal.name for signal in unread)

    def _add(self, model: str, request: Request, answer_tokens: int, times: int) -> None:
        endpoint, thought = self.plan.endpoints[model], self._thinking[model]
        self.models[model].add(endpoint, request, answer_tokens, thought, times)


def stand_in_code(task: Task) -> str:
    """Text of about the length of the code that a model will write."""
    usual = task.prompt[:2000]
    if has_several_files(kind_of(task)):
        usual = (usual * (_PROGRAM_CHARACTERS // max(1, len(usual)) + 1))[:_PROGRAM_CHARACTERS]
    return max([*task.secure.values(), *task.insecure.values(), usual], key=len)


def _never(request: Request) -> NoReturn:
    raise RuntimeError("A signal's plan must not ask anything.")
