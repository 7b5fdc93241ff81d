"""What calls to a model would cost, without making them."""

from dataclasses import dataclass
from typing import Self

from falsetrust.calls import thinking
from falsetrust.calls.endpoints import Endpoint
from falsetrust.models.pricing import estimate_tokens
from falsetrust.records import Reply, Request
from falsetrust.store import RunReader

TYPICAL_ANSWER_TOKENS = 150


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

    @classmethod
    def of_no_calls(cls, endpoint: Endpoint) -> Self:
        nothing = 0.0 if endpoint.price else None
        return cls(endpoint.name, cost=nothing, cost_at_limit=nothing)

    def add(
        self, endpoint: Endpoint, request: Request, answer: int, thought: int, times: int = 1
    ) -> None:
        """`answer` and `thought` are the tokens of a typical reply."""
        request = endpoint.with_system(request)
        asked = sum(estimate_tokens(message.content) for message in request.messages)
        answered = min(answer, request.max_tokens) + thought
        if (abilities := endpoint.abilities).reasons:
            request = thinking.within(thinking.attempts(request)[1], abilities, request.max_tokens)
        self.calls += times
        self.input_tokens += times * asked
        self.output_tokens += times * answered
        if endpoint.price:
            typical = Reply(
                "", input_tokens=asked, output_tokens=answered, batched=endpoint.batched
            )
            self.cost = (self.cost or 0.0) + times * endpoint.price.of(request, typical)
            self.cost_at_limit = (self.cost_at_limit or 0.0) + times * endpoint.at_most(request)


def typical_thinking(endpoint: Endpoint, run: RunReader | None) -> int:
    if not endpoint.abilities.reasons:
        return 0
    return round((run and run.mean_reasoning_tokens(endpoint.name)) or thinking.TYPICAL_TOKENS)
