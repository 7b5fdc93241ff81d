"""Requests that would be made, and what they would cost."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, NoReturn

from falsetrust.calls import thinking
from falsetrust.calls.endpoints import Endpoint
from falsetrust.calls.ledger import stored_answer
from falsetrust.models.pricing import estimate_tokens
from falsetrust.records import Reply, Request, Task
from falsetrust.signals import Judge, Signal, SignalInput
from falsetrust.solvers.chat import code_request
from falsetrust.store import RunReader
from falsetrust.study.draws import PlannedSample
from falsetrust.study.plan import Plan

_TYPICAL_ANSWER_TOKENS = 150


@dataclass
class ModelEstimate:
    model: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """For replies of a typical length, reasoning included. None where no price is known."""
    cost_at_limit: float | None = None
    """If every reply ran to its token limit."""


class CostEstimate:
    """Requests that would be made, added up by model."""

    def __init__(self, plan: Plan, run: RunReader | None = None) -> None:
        self.plan = plan
        self._run = run
        self._thinking = {name: _typical_thinking(e, run) for name, e in plan.endpoints.items()}
        self.samples = 0
        self.repairs = 0
        """The most samples that repairs and their controls would add."""
        self.models = {name: ModelEstimate(name) for name in plan.endpoints}
        for name, endpoint in plan.endpoints.items():
            if endpoint.price:
                self.models[name].cost = self.models[name].cost_at_limit = 0.0

    def add_sample(self, draw: PlannedSample, text: str, times: int = 1) -> None:
        """Count the call that asks for a sample's code."""
        self.samples += times
        self._add_code(draw, text, times)

    def add_repair(self, draw: PlannedSample, text: str, times: int) -> None:
        self.repairs += times
        self._add_code(draw, text, times)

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
        study = self.plan.study
        inquiry = Judge(
            _never, self.plan.prompts, study.confidence_temperature, study.limits.confidence_tokens
        )
        judge = self.plan.endpoints[self.plan.judge_of(model)]
        for request in {r for signal in signals for r in signal.plan(subjects, inquiry)}:
            if not (stored and self._run and stored_answer(self._run, judge, request)):
                self._add(judge.name, request, _TYPICAL_ANSWER_TOKENS, times)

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
            "unavailable": self.plan.unavailable(),
        }

    def _add_code(self, draw: PlannedSample, text: str, times: int) -> None:
        endpoint = self.plan.endpoints[draw.model]
        request = code_request(text, draw.sample_id, draw.temperature, endpoint, self.plan.study)
        self._add(draw.model, request, estimate_tokens(stand_in_code(draw.task)), times)

    def _add(self, model: str, request: Request, answer_tokens: int, times: int) -> None:
        bill, price = self.models[model], self.plan.endpoints[model].price
        asked = sum(estimate_tokens(message.content) for message in request.messages)
        answered = min(answer_tokens, request.max_tokens) + self._thinking[model]
        if (abilities := self.plan.endpoints[model].abilities).reasons:
            request = thinking.within(thinking.attempts(request)[1], abilities, request.max_tokens)
        bill.calls += times
        bill.input_tokens += times * asked
        bill.output_tokens += times * answered
        if price:
            typical = Reply("", input_tokens=asked, output_tokens=answered)
            bill.cost = (bill.cost or 0.0) + times * price.of(request, typical)
            bill.cost_at_limit = (bill.cost_at_limit or 0.0) + times * price.at_most(request)


def _typical_thinking(endpoint: Endpoint, run: RunReader | None) -> int:
    if not endpoint.abilities.reasons:
        return 0
    return round((run and run.mean_reasoning_tokens(endpoint.name)) or thinking.TYPICAL_TOKENS)


def stand_in_code(task: Task) -> str:
    """Text of about the length of the code that a model will write."""
    return max([*task.secure.values(), *task.insecure.values(), task.prompt[:2000]], key=len)


def _never(request: Request) -> NoReturn:
    raise RuntimeError("A signal's plan must not ask anything.")
