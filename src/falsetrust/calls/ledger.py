"""Every model call goes through here: looked up first, paid for once, stored before use."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from falsetrust.calls import thinking
from falsetrust.calls.budget import Budget
from falsetrust.calls.endpoints import Endpoint
from falsetrust.errors import CallFailed, Stopped
from falsetrust.records import Reply, Request, digest
from falsetrust.store import RunReader, RunWriter


def call_key(model: str, request: Request) -> str:
    return digest(model, request)


def stored_answer(run: RunReader, endpoint: Endpoint, request: Request) -> tuple[str, Reply] | None:
    """The key and reply of the stored call that answers `request`, whatever room it had."""
    for attempt in thinking.attempts(request):
        key = call_key(endpoint.name, attempt)
        reply = run.reply(key)
        if reply and not thinking.ran_out_thinking(reply, request.max_tokens, endpoint):
            return key, reply
    return None


class Ledger:
    def __init__(
        self, run: RunWriter, endpoints: Mapping[str, Endpoint], max_cost: float | None
    ) -> None:
        for name, endpoint in endpoints.items():
            if endpoint.price:
                run.price_calls(name, endpoint.price.input, endpoint.price.output)
        self._run = run
        self._endpoints = endpoints
        self._slots = {
            name: threading.Semaphore(endpoint.model.concurrency)
            for name, endpoint in endpoints.items()
        }
        self._budget = Budget(run, max_cost)
        self._asking: set[str] = set()
        self._answered = threading.Condition()
        self._closed = False
        self.called: set[str] = set()
        """The models that have answered a new call."""

    @property
    def spent(self) -> float:
        return self._budget.spent

    def ask(self, model: str, request: Request, sample_id: str | None = None) -> Reply:
        """The stored reply, or else a new one, whose cost goes to `sample_id`."""
        return self.answer(model, request, sample_id)[1]

    def answer(self, model: str, request: Request, sample_id: str | None) -> tuple[str, Reply]:
        """As `ask`, with the call's key. The request's limit is for the answer alone.

        A model that thinks gets room for that as well, and more where it runs out.
        """
        endpoint, answer_tokens = self._endpoints[model], request.max_tokens
        with self._alone_with(call_key(model, request)):
            if stored := stored_answer(self._run, endpoint, request):
                return stored
            too_few = 0
            for attempt in thinking.attempts(request)[endpoint.abilities.reasons :]:
                key = call_key(model, attempt)
                wanted = thinking.within(attempt, endpoint.abilities, answer_tokens)
                if self._run.reply(key):
                    too_few = self._run.token_limit(key)
                while wanted.max_tokens > too_few:
                    sent = self._affordable(endpoint, wanted, max(too_few, answer_tokens))
                    too_few = sent.max_tokens
                    if sent != wanted and self._run.reply(call_key(model, sent)):
                        continue
                    with self._calling(endpoint, sent) as (reply, cost):
                        cut = thinking.ran_out_thinking(reply, answer_tokens, endpoint)
                        # One that the cap kept short is no reason to skip this attempt later.
                        filed = call_key(model, sent) if cut and sent != wanted else key
                        self._run.put_call(filed, model, sent, reply, cost, sample_id)
                    if cut or thinking.shows_reasoning(reply):
                        endpoint.learned["reasons"] = True
                    if not cut:
                        return key, reply
        raise CallFailed(
            f"{model} was still reasoning after {too_few:,} tokens.",
            "If the model allows more, raise --max-tokens or --confidence-tokens.",
        )

    def _affordable(self, endpoint: Endpoint, request: Request, too_few: int) -> Request:
        """With less room to think, where the cap would never allow it all."""
        while endpoint.price and not self._budget.could_pay(endpoint.price.at_most(request)):
            if request.max_tokens // 2 < too_few + thinking.TYPICAL_TOKENS:
                break
            request = replace(request, max_tokens=request.max_tokens // 2)
        return request

    @contextmanager
    def _calling(
        self, endpoint: Endpoint, request: Request
    ) -> Iterator[tuple[Reply, float | None]]:
        """A reply and its cost, which stays held against the cap until the block has stored it."""
        at_most = endpoint.price.at_most(request) if endpoint.price else 0.0
        with self._slots[endpoint.name], self._budget.holding(at_most):
            if self._closed:
                raise Stopped("The run is stopping.")
            reply = endpoint.model.complete(request, lambda: self._budget.write_off(at_most))
            cost = endpoint.price.of(request, reply) if endpoint.price else reply.cost
            self._budget.charge(cost or 0.0)
            self.called.add(endpoint.name)
            yield reply, cost

    def close(self) -> None:
        """Send nothing more. Calls already sent are still stored when they return."""
        self._closed = True
        for endpoint in self._endpoints.values():
            endpoint.model.close()

    @contextmanager
    def _alone_with(self, key: str) -> Iterator[None]:
        with self._answered:
            self._answered.wait_for(lambda: key not in self._asking)
            self._asking.add(key)
        try:
            yield
        finally:
            with self._answered:
                self._asking.remove(key)
                self._answered.notify_all()
