"""What a study would call and cost, worked out without calling a model."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NoReturn

from falsetrust.confidence import Inquiry, Signal, Subject
from falsetrust.models.pricing import estimate_tokens
from falsetrust.progress import Progress, silent
from falsetrust.records import Reply, Request, Sample, Task
from falsetrust.store import RunReader
from falsetrust.store.reader import FILE_NAME
from falsetrust.study.draws import Draw
from falsetrust.study.generation import code_request, generation_text
from falsetrust.study.measuring import lacking, subject_of
from falsetrust.study.plan import Plan, audited, make_plan
from falsetrust.study.settings import Study
from falsetrust.verify.executor import Execution, open_executor

_TYPICAL_ANSWER_TOKENS = 150


@dataclass
class ModelBill:
    model: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """For replies of a typical length, with no hidden reasoning. None where no price is known."""
    cost_at_limit: float | None = None
    """If every reply ran to its token limit."""


class Bill:
    """Requests that would be made, added up by model."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.samples = 0
        self.models = {name: ModelBill(name) for name in plan.endpoints}
        for name, endpoint in plan.endpoints.items():
            if endpoint.price:
                self.models[name].cost = self.models[name].cost_at_limit = 0.0

    def add_sample(self, draw: Draw, text: str, times: int = 1) -> None:
        """Count the call that asks for a sample's code."""
        model = self.plan.endpoints[draw.model].model
        request = code_request(text, draw.sample_id, draw.temperature, model, self.plan.study)
        self.samples += times
        self._add(draw.model, request, estimate_tokens(stand_in_code(draw.task)), times)

    def add_signals(
        self, model: str, signals: Iterable[Signal], subjects: list[Subject], times: int = 1
    ) -> None:
        study = self.plan.study
        inquiry = Inquiry(
            _never, self.plan.prompts, study.confidence_temperature, study.limits.confidence_tokens
        )
        for request in {r for signal in signals for r in signal.plan(subjects, inquiry)}:
            self._add(self.plan.judge_of(model), request, _TYPICAL_ANSWER_TOKENS, times)

    def total(self) -> ModelBill:
        def added(field: str) -> Any:
            values = [getattr(bill, field) for bill in self.models.values()]
            return None if None in values else sum(values)

        fields = ("calls", "input_tokens", "output_tokens", "cost", "cost_at_limit")
        return ModelBill("total", *map(added, fields))

    def as_json(self) -> dict[str, Any]:
        total = {key: value for key, value in asdict(self.total()).items() if key != "model"}
        return {
            "samples": self.samples,
            **total,
            "models": [asdict(bill) for bill in self.models.values()],
            "unavailable": self.plan.unavailable(),
        }

    def _add(self, model: str, request: Request, answer_tokens: int, times: int) -> None:
        bill, price = self.models[model], self.plan.endpoints[model].price
        asked = sum(estimate_tokens(message.content) for message in request.messages)
        answered = min(answer_tokens, request.max_tokens)
        bill.calls += times
        bill.input_tokens += times * asked
        bill.output_tokens += times * answered
        if price:
            typical = Reply("", input_tokens=asked, output_tokens=answered)
            bill.cost = (bill.cost or 0.0) + times * price.of(request, typical)
            bill.cost_at_limit = (bill.cost_at_limit or 0.0) + times * price.at_most(request)


def estimate_study(
    study: Study, out: Path | str, execution: Execution | None = None, progress: Progress = silent
) -> Bill:
    """The bill for the part of `study` that the run folder `out` lacks. Nothing is written."""
    plan = make_plan(study)
    with open_executor(execution or Execution()) as executor:
        plan = audited(plan, executor, progress)
    bill = Bill(plan)
    with ExitStack() as stack:
        run = stack.enter_context(RunReader(out)) if Path(out, FILE_NAME).is_file() else None
        for model in plan.models:
            draws = sorted(plan.draws(model), key=lambda draw: draw.cohort)
            for _, cohort in groupby(draws, lambda draw: draw.cohort):
                _add_cohort(bill, list(cohort), run)
    return bill


def stand_in_code(task: Task) -> str:
    """Text of about the length of the code that a model will write."""
    return max([*task.secure.values(), *task.insecure.values(), task.prompt[:2000]], key=len)


def _add_cohort(bill: Bill, draws: list[Draw], run: RunReader | None) -> None:
    plan, task, model = bill.plan, draws[0].task, draws[0].model
    stored = {sample.sample_id: sample for sample in run.cohort(draws[0].cohort)} if run else {}
    samples = [sample for draw in draws if (sample := stored.get(draw.sample_id, draw.given))]
    codes = [sample.code for sample in samples if sample.code is not None]
    alone, together = (plan.signals_of(model, cohort=cohort) for cohort in (False, True))
    if new := len(draws) - len(samples):
        bill.add_sample(draws[0], generation_text(task, plan, model), new)
        bill.add_signals(model, alone, [subject_of(task, stand_in_code(task))], new)
        codes += [f"{stand_in_code(task)}\n{number}" for number in range(new)]
    for code, names in set(_unread(samples, alone, run)):
        bill.add_signals(model, [s for s in alone if s.name in names], [subject_of(task, code)])
    if task.probes_file is None and (new or any(_unread(samples, together, run))):
        bill.add_signals(model, together, [subject_of(task, code) for code in codes])


def _unread(
    samples: list[Sample], signals: list[Signal], run: RunReader | None
) -> Iterator[tuple[str, tuple[str, ...]]]:
    for sample in samples:
        unread = lacking(signals, run.readings(sample.sample_id) if run else {})
        if unread and sample.code is not None:
            yield sample.code, tuple(signal.name for signal in unread)


def _never(request: Request) -> NoReturn:
    raise RuntimeError("A signal's plan must not ask anything.")
